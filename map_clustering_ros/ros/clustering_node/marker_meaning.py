"""What each marker says about the map: the rules of the manual's table, as a kernel."""

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import entry, inlined, inner, widened
from map_clustering_ros.core.graph.validation import MAX_COORDINATE
from map_clustering_ros.formats.state_tables import LANDMARK, LINE, ONE_WAY, TWO_WAY
from map_clustering_ros.live_map.reports import CLEAR, GIVEN, GONE, ITEM, KEPT, REFUSED, SEGMENT
from map_clustering_ros.ros.clustering_node.marker_layout import (
    ARROW,
    CYLINDER,
    DELETE,
    DELETEALL,
    LINE_LIST,
    LINE_STRIP,
    MESH_RESOURCE,
    TEXT_VIEW_FACING,
)
from map_clustering_ros.ros.clustering_node.marker_reader import (
    ACTION,
    ID,
    LENGTH,
    POINTS,
    POSE,
    START,
    TEXT,
    TYPE,
)

# What is wrong with a marker, if anything.
(
    SOUND,
    BAD_FRAME,
    BAD_ACTION,
    BAD_TYPE,
    BAD_POSITION,
    BAD_POINTS,
    BAD_COUNT,
    BAD_TEXT,
    BAD_ID,
    BAD_ID_COUNT,
) = range(10)
# What is read of a namespace.
NOTHING, ONLY_DELETEALL, ALL = range(3)
NO_FRAME = 0
HAS_POSED_LINES, CLEARS, HAS_FAULTS = 1, 2, 4  # The bits of the summary.


@entry
def read_items(
    octets: Array,
    words: Array,
    doubles: Array,
    fields: Array,
    labels: Array,
    rules: Array,
    frame: int,
) -> tuple[Array, Array, Array, Array, Array, Array, int, int]:
    """`rules` has for each label what is read, and the number of its frame. The map's is `frame`.

    Returns a report's four arrays, each item's marker, each marker's fault, the map's frame and a
    summary. Points are yet to be moved by their marker's pose, whose position is their item's.
    """
    most_ids = most_points = 0
    for marker in range(len(fields)):
        most_ids += fields[marker, TEXT, LENGTH] // 2
        most_points += fields[marker, POINTS, LENGTH]
    most_items = 2 * len(fields) + 3 * most_ids
    items, positions = np.empty(most_items, ITEM), np.empty((most_items, 3))
    segments, points = np.empty(most_points, SEGMENT), np.empty((most_points, 2, 3))
    origins, faults = np.empty(most_items, np.int64), np.empty(len(fields), np.int64)
    ids, count, drawn, summary = np.empty(most_ids + 1, np.int64), widened(0), 0, 0

    for marker in range(len(fields)):
        label, first, faults[marker] = labels[marker], count, SOUND
        own = widened(words[fields[marker, ID, START] // 4])
        shape = widened(words[fields[marker, TYPE, START] // 4])
        action = widened(words[fields[marker, ACTION, START] // 4])
        if action == DELETEALL:
            if rules[label, 0] == NOTHING:
                continue
        elif rules[label, 0] != ALL or shape == TEXT_VIEW_FACING:
            continue
        pose, at = fields[marker, POSE, START] // 8, fields[marker, POINTS, START] // 8
        length = fields[marker, POINTS, LENGTH]
        is_line = LINE_STRIP <= shape <= LINE_LIST or (shape == ARROW and length > 0)
        is_landmark = not is_line and (ARROW <= shape <= CYLINDER or shape == MESH_RESOURCE)
        named = 0  # The ids in its text, or a fault as a negative number.
        if action != DELETEALL and (is_line or shape == ARROW):
            named = _read_ids(
                octets, fields[marker, TEXT, START], fields[marker, TEXT, LENGTH], ids
            )
            if named == -BAD_TEXT and not is_line:
                named = 0  # A landmark with a label.
            elif named > 0 and not _can_pair(shape, named):
                named = -BAD_ID_COUNT

        fault = SOUND
        if NO_FRAME != frame != rules[label, 1] != NO_FRAME:
            fault = BAD_FRAME
        elif not 0 <= action <= DELETEALL:
            fault = BAD_ACTION
        elif named < 0:
            fault = -named
        elif action < DELETE and named == 0:
            if is_landmark:
                fault = SOUND if _are_finite(doubles, pose, pose + 3) else BAD_POSITION
            elif not is_line:
                fault = BAD_TYPE
            elif not (
                _are_finite(doubles, at, at + 3 * length) and _are_finite(doubles, pose, pose + 7)
            ):
                fault = BAD_POINTS
            elif not _can_pair(shape, length):
                fault = BAD_COUNT
        faults[marker], step = fault, 2 if shape == LINE_LIST else 1
        verdict = KEPT if fault else GONE if action == DELETE else GIVEN
        if fault:
            summary |= HAS_FAULTS
        elif action < DELETE and frame == NO_FRAME:
            frame = rules[label, 1]

        if action == DELETEALL:
            if not fault:
                count, summary = (
                    _say(items, count, widened(CLEAR), verdict, widened(0), widened(0)),
                    summary | CLEARS,
                )
        elif named > 0:
            for index in range(0, named - 1, step):
                count = _say_route(
                    items, count, verdict, ids[index], ids[index + 1], shape == ARROW
                )
        elif named == 0 and verdict != GIVEN:
            is_refused = fault != SOUND and is_landmark and action < DELETE
            count = _say(
                items, count, widened(LANDMARK), REFUSED if is_refused else verdict, own, own
            )
            count = _say(items, count, widened(LINE), verdict, own, own)
        elif named == 0:
            for index in range(0, length - 1 if is_line else 0, step):
                segments[drawn].item, segments[drawn].one_way = count, shape == ARROW
                for part in range(6):
                    points[drawn, part // 3, part % 3] = doubles[at + 3 * index + part]
                drawn += 1
            for part in range(6 if is_line else 0):
                summary |= HAS_POSED_LINES if doubles[pose + part] else 0
            count = _say(items, count, LINE if is_line else LANDMARK, verdict, own, own)
        for number in range(first, count):
            items[number].namespace, origins[number] = label, marker
            for axis in range(3):
                positions[number, axis] = doubles[pose + axis]
    return (
        items[:count],
        positions[:count],
        segments[:drawn],
        points[:drawn],
        origins,
        faults,
        frame,
        summary,
    )


@inlined
def _can_pair(shape: int, ends: int) -> bool:
    return ends == 2 if shape == ARROW else shape == LINE_STRIP or ends % 2 == 0


@inner
def _are_finite(doubles: Array, start: int, end: int) -> bool:
    are_finite = True
    for index in range(start, end):
        are_finite &= abs(doubles[index]) <= MAX_COORDINATE
    return are_finite


@inlined
def _say(items: Array, count: int, kind: int, verdict: int, start: int, end: int) -> int:
    item = items[count]
    item.kind, item.verdict, item.start, item.end = kind, verdict, start, end
    return count + 1


@inner
def _say_route(items: Array, count: int, verdict: int, start: int, end: int, one_way: bool) -> int:
    """A DELETE takes a route in both of its forms, and unless it is one-way in both directions."""
    if start == end:
        return count
    if verdict == GONE or not one_way:
        count = _say(items, count, widened(TWO_WAY), verdict, min(start, end), max(start, end))
    if verdict == GONE or one_way:
        count = _say(items, count, widened(ONE_WAY), verdict, start, end)
    if verdict == GONE and not one_way:
        count = _say(items, count, widened(ONE_WAY), verdict, end, start)
    return count


_SPACE, _TAB, _RETURN, _COMMA, _MINUS, _ZERO = b" \t\r,-0"


@inner
def _read_ids(octets: Array, start: int, length: int, ids: Array) -> int:
    """Returns how many there are: none in a blank text, else two or more, or a fault negated."""
    count, digits, value, sign, fault = 0, 0, 0, 1, SOUND
    for at in range(start, start + length):
        octet = widened(octets[at]) if at < start + length - 1 else _SPACE
        if _ZERO <= octet <= _ZERO + 9:
            digits, value = digits + 1, min(10 * value + octet - _ZERO, 1 << 40)
        elif octet == _MINUS and digits == 0 and sign == 1:
            sign = -1
        elif (
            octet == _SPACE or _TAB <= octet <= _RETURN or (octet == _COMMA and count + digits > 0)
        ):
            if digits:
                ids[count], count = sign * value, count + 1
                fault = fault if -(1 << 31) <= sign * value < 1 << 31 else BAD_ID
            elif sign < 0:
                return -BAD_TEXT
            digits, value, sign = 0, 0, 1
        else:
            return -BAD_TEXT
    return -BAD_TEXT if count == 1 else -fault if fault else count
