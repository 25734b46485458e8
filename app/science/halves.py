"""Arithmetic on tables of float16, at which NumPy is over ten times slower than NumKong."""

import numkong
import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Floats


def widened(table: Floats) -> NDArray[np.float32]:
    return np.asarray(numkong.astype(table, "float32"))


def squared_distances(query: Floats, table: Floats) -> NDArray[np.float32]:
    """From a vector to each row. Both are taken as float16, and the sums are made in float32."""
    one, many = np.asarray(query, np.float16)[None], np.asarray(table, np.float16)
    return np.asarray(numkong.cdist(one, many, "sqeuclidean", out_dtype="float32")).ravel()
