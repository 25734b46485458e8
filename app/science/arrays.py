"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Pixels = NDArray[np.uint8]
"""An upright picture: (height, width) grey or (height, width, 3) RGB."""

Outline = Floats
"""A closed polygon, (n, 2), its end not repeated. x is right, y down, (0, 0) the first pixel's centre."""
