"""Scales the rows of a matrix of embeddings, for comparing or storing them."""

import numpy as np
from numpy.typing import NDArray

from claimsieve.models.runtime import Floats

# A row of zeros is divided by this instead.
LEAST_LENGTH = np.float32(1e-9)


def unit_rows(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), LEAST_LENGTH)[:, None]
    return scaled


def in_8_bits(rows: Floats) -> NDArray[np.int8]:
    """Keeps each row's direction, but not its length."""
    peaks = np.maximum(np.abs(rows).max(axis=1, keepdims=True), LEAST_LENGTH)
    return np.ascontiguousarray(np.rint(rows * (127 / peaks)), np.int8)
