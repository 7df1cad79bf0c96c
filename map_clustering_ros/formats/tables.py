"""From the lists that a reader has gathered to a map."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId, checked_id

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


def file_id(value: Any) -> LandmarkId:
    """An id as a file gives it: 7, 7.0 and "7" are one landmark, and "007" is another."""
    if isinstance(value, str):
        return int(value) if _INTEGER.fullmatch(value) else value
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return checked_id(value)


def file_ids(values: Sequence[Any], place: Callable[[int], str]) -> Sequence[LandmarkId]:
    ids = []
    try:
        for value in values:
            ids.append(value if type(value) is int else file_id(value))
    except MapError as error:
        raise MapError(f"{place(len(ids))}: {error}") from None
    return ids


def assemble(
    ids: Sequence[LandmarkId],
    positions: Array,
    ends: Sequence[Any],
    route_place: Callable[[int], str],
    one_way: Array | None = None,
    costs: Array | None = None,
) -> MapGraph:
    """The map of these landmarks, and of routes given as start, end, start, end and so on."""
    ends = file_ids(ends, lambda index: route_place(index // 2))
    rows = dict(zip(ids, range(len(ids)), strict=True))
    if len(rows) < len(ids):
        last = positions[[rows[landmark] for landmark in ids]]
        for row in np.flatnonzero((last != positions).any(axis=1))[:1]:
            raise MapError(f"landmark {ids[row]!r} is listed twice, at different positions")
        return assemble(
            list(rows), positions[list(rows.values())], ends, route_place, one_way, costs
        )
    try:
        end_rows = np.fromiter(map(rows.__getitem__, ends), np.int64, len(ends))
    except KeyError as error:
        place = route_place(ends.index(error.args[0]) // 2)
        raise MapError(f"{place}: there is no landmark {error}") from None
    return MapGraph.from_arrays(ids, positions, end_rows.reshape(-1, 2), one_way, costs)


def names_of(graph: MapGraph) -> dict[LandmarkId, int | str]:
    """What each landmark is called in a file, where a number and its digits are the same id."""
    names = {each: each if isinstance(each, int) else str(each) for each in graph}
    for landmark, name in names.items():
        if isinstance(name, str) and file_id(name) != landmark and file_id(name) in names:
            raise MapError(f"landmarks {landmark!r} and {file_id(name)!r} would be one in a file")
    return names
