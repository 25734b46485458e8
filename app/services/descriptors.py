"""Ballarò's descriptors of a bare outline, and of a stored specimen."""

from dataclasses import dataclass

from app.science.arrays import Outline
from app.science.chain import chain_from_outline
from app.science.elliptic import (
    TABLE_COLUMNS,
    contour_centre,
    descriptor_table,
    normalise_efd,
    raw_efd,
    reconstruct,
)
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


def describe_stored(store: Store, specimen_id: int, harmonics: int) -> Descriptors:
    with store.database.connect() as connection:
        return describe_contour(specimen_row(connection, specimen_id).outline, harmonics)


def describe_contour(outline: Outline, harmonics: int, chain: str | None = None) -> Descriptors:
    raw = raw_efd(outline)
    normalised = normalise_efd(raw)
    return Descriptors(
        raw_efd=raw.tolist(),
        efd=normalised.tolist(),
        chain="".join(chain.split()) if chain else chain_from_outline(outline),
        table=[dict(zip(TABLE_COLUMNS, row, strict=True)) for row in descriptor_table(normalised).tolist()],
        reconstruction=(reconstruct(raw, harmonics) + contour_centre(outline)).tolist(),
    )
