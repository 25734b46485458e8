"""Freeman chain codes (Ballarò et al., section 2.1.1)."""

import numpy as np

from app.errors import InvalidOutline
from app.science.arrays import Outline
from app.science.outline import MAX_OUTLINE_POINTS, closed, extent, steps, validate_outline

# Freeman's digits turn anticlockwise from east with y up. Images have y down: this is the one conversion.
MOVES = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])

_DIGITS = np.zeros((3, 3), dtype=np.uint8)
_DIGITS[MOVES[:, 0], MOVES[:, 1]] = np.arange(8) + ord("0")

# An outline in other units than pixels would lose its shape on the pixel grid, and is redrawn larger.
REDRAWN_EXTENT = 256
MIN_DRAWN_EXTENT = 8


def outline_from_chain(chain: str) -> Outline:
    """The outline that the chain traces from (0, 0). Spaces and line breaks between digits are ignored."""
    digits = "".join(chain.split())
    if len(digits) > MAX_OUTLINE_POINTS:
        raise InvalidOutline(f"The chain has {len(digits):,} digits; the limit is {MAX_OUTLINE_POINTS:,}.")
    if strays := set(digits) - set("01234567"):
        raise InvalidOutline(f"A chain holds only the digits 0 to 7, not {min(strays)!r}.")
    if not digits:
        raise InvalidOutline("The chain is empty.")
    path = np.cumsum(MOVES[np.frombuffer(digits.encode(), dtype=np.uint8) - ord("0")], axis=0)
    if path[-1].any():
        x, y = path[-1]
        raise InvalidOutline(f"The chain does not close: it ends at ({x}, {y}) from where it starts.")
    return validate_outline(np.roll(path, 1, axis=0))


def chain_from_outline(outline: Outline) -> str:
    """The closed chain through the pixels nearest the outline, from its first point and in its direction.

    An outline too small or too long for the pixel grid is scaled to fit it.
    """
    travel = np.abs(steps(outline)).max(axis=1).sum()
    if extent(outline) < MIN_DRAWN_EXTENT and (outline % 1).any():
        return chain_from_outline((outline - outline[0]) * (REDRAWN_EXTENT / extent(outline)))
    if travel > 2 * MAX_OUTLINE_POINTS:
        outline = (outline - outline[0]) * (MAX_OUTLINE_POINTS / 2 / travel)
    corners = np.floor(outline + 0.5)
    reached = np.concatenate([[0], np.cumsum(np.abs(steps(corners)).max(axis=1))])
    each = np.arange(reached[-1] + 1)
    path = np.floor([np.interp(each, reached, axis) + 0.5 for axis in closed(corners).T]).astype(np.intp)
    dx, dy = np.diff(path)
    return bytes(_DIGITS[dx, dy]).decode()
