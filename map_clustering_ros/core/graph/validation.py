"""Checks on what callers give as ids, positions and costs."""

import math
import reprlib
import warnings
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError

LandmarkId: TypeAlias = int | str | tuple[Any, ...]
Position: TypeAlias = tuple[float, float, float]

MAX_COORDINATE = 1e9  # Metres. Beyond it a double no longer resolves a micrometre.


def checked_id(landmark: Any) -> LandmarkId:
    """The id as a plain integer or string."""
    if type(landmark) is int or type(landmark) is str:
        return landmark
    if isinstance(landmark, tuple):  # As networkx names the nodes of its grids.
        return tuple(map(checked_id, landmark))
    if isinstance(landmark, str):
        return str(landmark)
    if isinstance(landmark, Integral) and not isinstance(landmark, bool):
        return int(landmark)
    raise MapError(f"a landmark id must be an integer or a string, not {reprlib.repr(landmark)}")


def checked_position(landmark: object, position: Any) -> Position:
    """A 2D or 3D position as three floats."""
    try:
        x, y, z = position if len(position) == 3 else (*position, 0.0)
        if abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE and abs(z) <= MAX_COORDINATE:
            return float(x), float(y), float(z)
        need = f"finite coordinates within {MAX_COORDINATE:g} m of the origin"
    except (TypeError, ValueError):
        need = "a position of 2 or 3 numbers"
    raise MapError(f"landmark {landmark!r} needs {need}, not {reprlib.repr(position)}")


def checked_positions(ids: Sequence[object], positions: Sequence[Any] | Array) -> Array:
    """Many positions at once, as (n, 3) floats."""
    # One by one would miss the target for reading files, so that is left for mixed or bad ones.
    with suppress(ValueError, OverflowError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Old numpy warns of ragged lists, where new numpy raises.
        table = np.array(positions)
        is_regular = table.dtype.kind in "iuf" and table.shape[1:] in ((2,), (3,))
        if is_regular and np.abs(table).max() <= MAX_COORDINATE:
            padded = np.zeros((len(table), 3))
            padded[:, : table.shape[1]] = table
            return padded
    return np.array(list(map(checked_position, ids, positions))).reshape(-1, 3)


def checked_cost(start: object, end: object, cost: Any) -> float:
    """A route's cost, NaN standing for its length."""
    if cost is None:
        return math.nan
    if not isinstance(cost, bool) and isinstance(cost, Real) and 0 <= float(cost) < math.inf:
        return float(cost)
    raise MapError(
        f"the route from {start!r} to {end!r} needs a finite cost of 0 or more, "
        f"not {reprlib.repr(cost)}"
    )
