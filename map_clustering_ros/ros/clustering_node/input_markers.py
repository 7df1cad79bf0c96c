"""From an array of markers to what it says about the map."""

import math
import re
import reprlib
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from visualization_msgs.msg import Marker

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.validation import MAX_COORDINATE, Position, checked_position
from map_clustering_ros.formats.numbering import MESSAGE_IDS
from map_clustering_ros.live_map.reports import Key, Link, Report, Segment, Verdict, link

End = TypeVar("End")

_ADD, _DELETE, _DELETEALL = (0, 1), Marker.DELETE, Marker.DELETEALL  # 1 is the old MODIFY.
_ARROW, _LINE_LIST, _TEXT = Marker.ARROW, Marker.LINE_LIST, Marker.TEXT_VIEW_FACING
_LINES = {Marker.LINE_LIST, Marker.LINE_STRIP}
_LANDMARKS = {Marker.ARROW, Marker.CUBE, Marker.SPHERE, Marker.CYLINDER, Marker.MESH_RESOURCE}
_LISTS = {
    getattr(Marker, name): name for name in ("CUBE_LIST", "SPHERE_LIST", "POINTS", "TRIANGLE_LIST")
}
_IDS = re.compile(r"\s*-?[0-9]{1,20}([\s,]+-?[0-9]{1,20})+\s*")


def checked_frame(given: str, frame: str) -> str:
    """The map's frame: `frame`, or while that is empty the one that a message has."""
    given = given.lstrip("/")
    if given and frame and given != frame:
        raise MapError(f"its frame is {given!r}, but the map's is {frame!r}")
    return frame or given


def position_in(frame: str, header: Any, pose: Any) -> Position:
    """Where a stamped pose is on the map."""
    checked_frame(header.frame_id, frame)
    position = pose.position.x, pose.position.y, pose.position.z
    if not math.hypot(*position) <= MAX_COORDINATE:
        raise MapError(f"its position must be finite, not {position}")
    return position


def read_markers(
    markers: Sequence[Marker],
    report: Report,
    frame: str,
    namespaces: Collection[str],
    refuse: Callable[[str], None],
) -> str:
    """Fill the report, refusing bad markers one by one. Returns the map's frame."""
    for marker in markers:
        namespace, action = marker.ns, marker.action
        is_selected = not namespaces or namespace in namespaces
        if action == _DELETEALL:
            is_selected = is_selected or not namespace
        elif marker.type == _TEXT:
            continue
        if not is_selected:
            continue
        try:
            its_frame = checked_frame(marker.header.frame_id, frame)
            if action == _DELETEALL:
                # What is not read is not given again, and so must not be cleared either.
                for each in [namespace] if namespace or not namespaces else namespaces:
                    report.clear(each)
            elif action == _DELETE:
                _read_delete(marker, report)
            elif action in _ADD:
                _read_add(marker, report)
                frame = its_frame
            else:
                raise MapError(f"its action {action} is unknown")
        except MapError as error:
            refuse(f"marker {namespace!r} {marker.id} on {report.topic}: {error}")
            for key in _keys_of(marker):
                report.say(namespace, key, Verdict.REFUSED)
    return frame


def _read_add(marker: Marker, report: Report) -> None:
    kind = marker.type
    if (links := _named_links(marker)) is not None:
        for each in links:
            report.say(marker.ns, each, Verdict.OPEN)
    elif kind in _LINES or (kind == _ARROW and marker.points):
        report.say(marker.ns, marker.id, _segments(marker))
    elif kind in _LANDMARKS:
        at = marker.pose.position
        report.say(marker.ns, marker.id, checked_position(marker.id, (at.x, at.y, at.z)))
    elif kind in _LISTS:
        raise MapError(f"a {_LISTS[kind]} has no ids for its points; send a marker per landmark")
    else:
        raise MapError(f"its type {kind} is neither a landmark nor a route")


def _read_delete(marker: Marker, report: Report) -> None:
    links = _named_links(marker, deleting=True)
    if links is None:
        report.say(marker.ns, marker.id, Verdict.GONE)
    for start, end, one_way in links or ():
        gone = [link(start, end), link(start, end, True), link(end, start, True)]
        for each in gone[:2] if one_way else gone:
            report.say(marker.ns, each, Verdict.GONE)


def _keys_of(marker: Marker) -> Sequence[Key]:
    try:
        return _named_links(marker) or [marker.id]
    except MapError:
        return []


def _named_links(marker: Marker, deleting: bool = False) -> list[Link] | None:
    """The routes that a marker's text names, or None if it is not a marker of that kind."""
    kind, text = marker.type, marker.text
    if not text.strip() or not (kind in _LINES or kind == _ARROW):
        return None
    if not _IDS.fullmatch(text):
        if kind == _ARROW and not marker.points:
            return None  # A landmark with a label.
        raise MapError(f"its text must name landmarks, as in '6 7', not {reprlib.repr(text)}")
    ids = [int(word) for word in text.replace(",", " ").split()]
    if not all(each in MESSAGE_IDS for each in ids):
        raise MapError(f"the ids in {reprlib.repr(text)} do not fit in 32 bits")
    if deleting and kind == _ARROW and len(ids) > 2:
        raise MapError("a DELETE of several routes needs their type, LINE_LIST or LINE_STRIP")
    return [link(start, end, kind == _ARROW) for start, end in _pairs(kind, ids, "ids")]


def _segments(marker: Marker) -> frozenset[Segment]:
    points = _placed([(point.x, point.y, point.z) for point in marker.points], marker.pose)
    if not all(math.hypot(*point) < 2 * MAX_COORDINATE for point in points):
        raise MapError("its points and its pose must be finite")
    if marker.type == _ARROW:
        return frozenset((start, end, True) for start, end in _pairs(_ARROW, points, "points"))
    pairs = _pairs(marker.type, points, "points")
    return frozenset(
        (one, other, False) if one < other else (other, one, False) for one, other in pairs
    )


def _pairs(kind: int, ends: list[End], noun: str) -> list[tuple[End, End]]:
    if kind == _ARROW and len(ends) != 2:
        raise MapError(f"an ARROW needs 2 {noun}, not {len(ends)}")
    if kind != _LINE_LIST:
        return list(pairwise(ends))
    if len(ends) % 2:
        raise MapError(f"a LINE_LIST needs an even number of {noun}, not {len(ends)}")
    return list(zip(ends[::2], ends[1::2], strict=True))


def _placed(points: list[Position], pose: Any) -> list[Position]:
    """The points after a marker's pose. An orientation of all zeros is none, as in RViz."""
    at, turn = pose.position, pose.orientation
    i, j, k, w = turn.x, turn.y, turn.z, turn.w
    if not (i or j or k or at.x or at.y or at.z):
        return points
    scale, placed = 2 / (i * i + j * j + k * k + w * w or 1), []
    for x, y, z in points:
        u, v, t = scale * (j * z - k * y), scale * (k * x - i * z), scale * (i * y - j * x)
        x, y, z = x + w * u + j * t - k * v, y + w * v + k * u - i * t, z + w * t + i * v - j * u
        placed.append((x + at.x, y + at.y, z + at.z))
    return placed
