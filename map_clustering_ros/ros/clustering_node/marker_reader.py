"""Finding the fields of each marker in a MarkerArray's bytes, with no Python object for any."""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import entry, inlined, widened
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.buckets import first_equal, mixed
from map_clustering_ros.ros.clustering_node.marker_layout import CODINGS, MARKER

_WANTED = ("ns", "header.frame_id", "id", "type", "action", "pose.position.x", "points", "text")
NS, FRAME, ID, TYPE, ACTION, POSE, POINTS, TEXT = range(len(_WANTED))
START, LENGTH = 0, 1

_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}
_STEPS = np.array(
    [
        (*CODINGS[kind][1:], _WANTED.index(name) if name in _WANTED else NONE)
        for name, kind in MARKER.items()
    ],
    np.int64,
)
_LEAST_SIZE = sum(
    4 if CODINGS[kind].is_sequence else CODINGS[kind].size for kind in MARKER.values()
)


class MarkerColumns(NamedTuple):
    """The payload as three kinds of number, and where each marker's fields are in it."""

    octets: Array
    words: Array
    doubles: Array
    fields: Array  # (markers, wanted, 2): the START in bytes, and the LENGTH of a sequence.
    labels: Array  # For each marker, a number for its namespace and frame.
    names: list[tuple[str, str]]  # Those, by number.

    def word(self, marker: int, field: int) -> int:
        return int(self.words[self.fields[marker, field, START] // 4])

    def text(self, marker: int) -> str:
        start, length = self.fields[marker, TEXT].tolist()
        return bytes(self.octets[start : start + length][:-1]).decode(errors="replace")


def read_columns(data: bytes) -> MarkerColumns:
    """Raises `MapError` unless the bytes are a whole MarkerArray."""
    order = _BYTE_ORDERS.get(data[:2])
    if order is None or len(data) < 8:
        raise MapError("it is not a MarkerArray in plain CDR")
    payload = bytearray(memoryview(data)[4:])  # Numbers are aligned to its start.
    octets = np.frombuffer(payload, np.uint8)
    words = np.frombuffer(payload, f"{order}i4", len(payload) // 4).astype(np.int32, copy=False)
    doubles = np.frombuffer(payload, f"{order}f8", len(payload) // 8).astype(float, copy=False)
    if not 0 <= words[0] <= len(payload) // _LEAST_SIZE:
        raise MapError(f"its {len(data)} bytes cannot hold {int(words[0]) % 2**32} markers")
    fields, labels, spans, whole = _walk(octets, words, _STEPS)
    if whole < len(fields):
        raise MapError(f"it is cut short or corrupt at marker {whole + 1} of {len(fields)}")
    try:
        names = [
            (payload[a : a + m][:-1].decode(), payload[b : b + n][:-1].decode())
            for a, m, b, n in spans.tolist()
        ]
    except UnicodeError:
        raise MapError("a namespace or a frame in it is not UTF-8 text") from None
    return MarkerColumns(octets, words, doubles, fields, labels, names)


@inlined
def _aligned(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) & -alignment


@entry
def _walk(octets: Array, words: Array, steps: Array) -> tuple[Array, Array, Array, int]:
    """Returns the fields, the labels, each label's two spans, and how many markers are whole."""
    count, offset = widened(words[0]), 4
    fields, hashes = np.empty((count, TEXT + 1, 2), np.int64), np.empty((count, 2), np.int64)
    labels, spans = np.empty(count, np.int64), np.empty((count, 4), np.int64)
    for marker in range(count):
        for step in range(len(steps)):
            length, column = 1, steps[step, 3]
            if steps[step, 2]:
                offset = _aligned(offset, 4) + 4
                length = widened(words[offset // 4 - 1]) if offset <= len(octets) else NONE
            start = _aligned(offset, steps[step, 1]) if length else offset
            offset = start + length * steps[step, 0]
            if length < 0 or offset > len(octets):
                return fields, labels, spans, marker
            if column != NONE:
                fields[marker, column, START], fields[marker, column, LENGTH] = start, length
            if NS <= column <= FRAME:
                digest = 0
                for at in range(start, offset):
                    digest = mixed(digest + 1, widened(octets[at]))
                hashes[marker, column] = digest
    firsts, found = first_equal(hashes), 0
    for marker in range(count):
        if firsts[marker] == marker:
            for part in range(4):
                spans[found, part] = fields[marker, part // 2, part % 2]
            labels[marker], found = found, found + 1
        else:
            labels[marker] = labels[firsts[marker]]
    return fields, labels, spans[:found], count
