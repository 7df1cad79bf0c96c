"""Growable numpy storage, and the types that kernels are annotated with."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # One element of a structured array: a kernel passes it by reference.

NONE = -1  # No slot, label or link.


def record(**fields: type) -> "np.dtype[Any]":
    """The type of a structured array with these fields."""
    return np.dtype(list(fields.items()), align=True)


def count_true(mask: Array) -> int:
    return int(np.count_nonzero(mask))


def enlarged(array: Array, length: int, fill: object = None) -> Array:
    """The array continued to `length` rows. Rows of zeros take no memory until they are used."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill is not None:
        larger[len(array) :] = fill
    return larger
