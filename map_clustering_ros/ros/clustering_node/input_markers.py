"""From the bytes of a MarkerArray to what it says about the map."""

import math
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.validation import MAX_COORDINATE, Position
from map_clustering_ros.live_map.reports import CLEAR, Report, Scope
from map_clustering_ros.ros.clustering_node import marker_layout as marker
from map_clustering_ros.ros.clustering_node import marker_meaning as meaning
from map_clustering_ros.ros.clustering_node.marker_reader import (
    ACTION,
    ID,
    LENGTH,
    POINTS,
    POSE,
    START,
    TYPE,
    MarkerColumns,
    read_columns,
)

_LISTS = {
    getattr(marker, name): name for name in ("CUBE_LIST", "SPHERE_LIST", "POINTS", "TRIANGLE_LIST")
}


def position_in(frame: str, header: Any, pose: Any) -> Position:
    """Where a stamped pose is on the map."""
    given, position = (
        header.frame_id.lstrip("/"),
        (pose.position.x, pose.position.y, pose.position.z),
    )
    if given and frame and given != frame:
        raise MapError(_other_frame(given, frame))
    if not math.hypot(*position) <= MAX_COORDINATE:
        raise MapError(f"its position must be finite, not {position}")
    return position


def read_report(
    data: bytes, topic: str, scope: Scope, frame: str, refuse: Callable[[str], None]
) -> tuple[Report, str]:
    """The report, and the map's frame: `frame`, or while that is empty the first marker's.

    Bad markers are refused one by one. Bytes that are no MarkerArray raise `MapError`.
    """
    columns, frames = read_columns(data), {"": meaning.NO_FRAME}
    known = frames.setdefault(frame, 1)
    rules = [
        (_what_is_read(scope, namespace), frames.setdefault(given.lstrip("/"), len(frames)))
        for namespace, given in columns.names
    ]
    items, positions, segments, points, origins, faults, known, summary = meaning.read_items(
        *columns[:5], np.array(rules, np.int64).reshape(-1, 2), known
    )
    frame, namespaces = list(frames)[known], [namespace for namespace, _ in columns.names]
    if summary & meaning.HAS_FAULTS:
        for row in faults.nonzero()[0].tolist():
            name = f"marker {namespaces[columns.labels[row]]!r} {columns.word(row, ID)} on {topic}"
            refuse(f"{name}: {_reason(faults[row], columns, row, frame)}")
    if summary & meaning.HAS_POSED_LINES:
        poses = columns.fields[origins[segments["item"]], POSE, START] // 8
        points = _placed(points, columns.doubles[poses[:, None] + np.arange(7)])
    cleared = frozenset[str]()
    if summary & meaning.CLEARS:
        cleared = frozenset(namespaces[each] for each in items["namespace"][items["kind"] == CLEAR])
    return Report(topic, scope, namespaces, cleared, items, positions, segments, points), frame


def _what_is_read(scope: Scope, namespace: str) -> int:
    if scope.admits(namespace):
        return meaning.ALL
    return meaning.NOTHING if namespace else meaning.ONLY_DELETEALL


def _placed(points: Array, poses: Array) -> Array:
    """Segments after their markers' poses. An orientation of all zeros is none, as in RViz."""
    is_turned = np.square(poses[:, 3:6]).sum(axis=1) > 0
    if is_turned.any():
        from scipy.spatial.transform import Rotation  # Large, and few publishers need it.

        turns = Rotation.from_quat(poses[is_turned, 3:].repeat(2, axis=0))
        points[is_turned] = turns.apply(points[is_turned].reshape(-1, 3)).reshape(-1, 2, 3)
    return points + poses[:, None, :3]


def _other_frame(given: str, frame: str) -> str:
    return f"its frame is {given!r}, but the map's is {frame!r}"


def _reason(fault: int, columns: MarkerColumns, row: int, frame: str) -> str:
    shape, text = columns.word(row, TYPE), columns.text(row)
    count, noun = columns.fields[row, POINTS, LENGTH], "points"
    if fault == meaning.BAD_ID_COUNT:
        count, noun = len(text.replace(",", " ").split()), "ids"
    match fault:
        case meaning.BAD_FRAME:
            return _other_frame(columns.names[columns.labels[row]][1].lstrip("/"), frame)
        case meaning.BAD_ACTION:
            return f"its action {columns.word(row, ACTION)} is unknown"
        case meaning.BAD_TYPE if shape in _LISTS:
            return f"a {_LISTS[shape]} has no ids for its points; send a marker per landmark"
        case meaning.BAD_TYPE:
            return f"its type {shape} is neither a landmark nor a route"
        case meaning.BAD_POSITION:
            at = tuple(columns.doubles[columns.fields[row, POSE, START] // 8 :][:3].tolist())
            return (
                f"it needs finite coordinates within {MAX_COORDINATE:g} m of the origin, not {at}"
            )
        case meaning.BAD_POINTS:
            return "its points and its pose must be finite"
        case meaning.BAD_TEXT:
            return f"its text must name landmarks, as in '6 7', not {reprlib.repr(text)}"
        case meaning.BAD_ID:
            return f"the ids in {reprlib.repr(text)} do not fit in 32 bits"
        case meaning.BAD_ID_COUNT if (
            shape == marker.ARROW and columns.word(row, ACTION) == marker.DELETE
        ):
            return "a DELETE of several routes needs their type, LINE_LIST or LINE_STRIP"
    if shape == marker.ARROW:
        return f"an ARROW needs 2 {noun}, not {count}"
    return f"a LINE_LIST needs an even number of {noun}, not {count}"
