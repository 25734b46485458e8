"""Ballarò's descriptors of a bare outline, and of a stored specimen."""

from dataclasses import dataclass

from app.errors import InvalidInput
from app.science.arrays import Outline
from app.science.chain import chain_from_outline, outline_from_chain
from app.science.elliptic import (
    TABLE_COLUMNS,
    contour_centre,
    descriptor_table,
    normalise_efd,
    raw_efd,
    reconstruct,
)
from app.science.outline import validate_outline
from app.services.store import Store
from app.services.views import specimen_row


@dataclass(frozen=True)
class Descriptors:
    """`table` has each normalised harmonic's coefficients, semimajor axis and its angle in degrees.

    `reconstruction` is the outline rebuilt from the first `harmonics`, in the outline's own coordinates.
    """

    raw_efd: list[list[float]]
    efd: list[list[float]]
    chain: str
    table: list[dict[str, float]]
    reconstruction: list[list[float]]


def describe_contour(
    points: list[tuple[float, float]] | None, chain: str | None, harmonics: int
) -> Descriptors:
    if points is not None and chain is None:
        return _describe(validate_outline(points), harmonics)
    if chain is not None and points is None:
        return _describe(outline_from_chain(chain), harmonics, "".join(chain.split()))
    raise InvalidInput("Give either an outline or a chain.")


def describe_stored(store: Store, specimen_id: int, harmonics: int) -> Descriptors:
    with store.database.connect() as connection:
        return _describe(specimen_row(connection, specimen_id).outline, harmonics)


def _describe(outline: Outline, harmonics: int, chain: str | None = None) -> Descriptors:
    raw = raw_efd(outline)
    normalised = normalise_efd(raw)
    return Descriptors(
        raw_efd=raw.tolist(),
        efd=normalised.tolist(),
        chain=chain or chain_from_outline(outline),
        table=[dict(zip(TABLE_COLUMNS, row, strict=True)) for row in descriptor_table(normalised).tolist()],
        reconstruction=(reconstruct(raw, harmonics) + contour_centre(outline)).tolist(),
    )
