"""A scale that a person gave for an image. It overrules the file's own."""

from dataclasses import dataclass

from app.errors import InvalidInput

# From below an electron microscope's pixel to above a scanner's; anything else is a slip.
MIN_UM_PER_PX, MAX_UM_PER_PX = 1e-6, 1e6


@dataclass(frozen=True)
class Scale:
    um_per_px: float
    source: str

    def __post_init__(self) -> None:
        if not MIN_UM_PER_PX <= self.um_per_px <= MAX_UM_PER_PX:
            raise InvalidInput(f"um_per_px must lie between {MIN_UM_PER_PX:g} and {MAX_UM_PER_PX:g}.")
