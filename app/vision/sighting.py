"""An object as found in a picture, before it is described."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from app.science.arrays import Outline
from app.science.frames import Frame

Flag = Literal["cut", "overlapped", "blurred"]


@dataclass(frozen=True)
class Sighting:
    outline: Outline
    quality: float | None = None
    """0 to 1; None for an outline that a person drew or the classical outliner traced."""
    flags: tuple[Flag, ...] = ()
    prominence: float = 1.0
    """The chance that this is the object that the picture was taken for."""

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(self.outline)
