"""What one input message says about the map, as columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import Array, record
from map_clustering_ros.formats.state_tables import LANDMARK, TIE

CLEAR = TIE + 1  # A kind of item that is no claim: DELETEALL.
# What an item says of its subject. A bad marker's stays as it is; if that is a landmark, the
# refusal is remembered.
GIVEN, GONE, KEPT, REFUSED = range(4)

# A landmark or a line has its id as `start` and `end`. A two-way route has the lower id first.
ITEM = record(**dict.fromkeys(("namespace", "kind", "verdict", "start", "end"), np.int32))
SEGMENT = record(item=np.int32, one_way=np.int32)


class Scope(NamedTuple):
    """The namespaces that are read."""

    wanted: Sequence[str] = ()  # None of them stands for all.
    read_before: Sequence[str] = ()  # Those in which this message was applied already.

    def admits(self, namespace: str) -> bool:
        return (not self.wanted or namespace in self.wanted) and namespace not in self.read_before


class Report(NamedTuple):
    """The items of an array of markers, in their order."""

    topic: str
    scope: Scope
    namespaces: list[str]  # By an item's number.
    cleared: frozenset[str]  # By its DELETEALLs. "" stands for all within the scope.
    items: Array
    positions: Array  # (items, 3), of the landmarks
    segments: Array
    points: Array  # (segments, 2, 3)

    def clears(self, namespace: str) -> bool:
        return namespace in self.cleared or ("" in self.cleared and self.scope.admits(namespace))

    def is_given(self) -> Array:
        return (self.items["verdict"] == GIVEN) & (self.items["kind"] != CLEAR)

    def gives_landmark(self) -> Array:
        return (self.items["verdict"] == GIVEN) & (self.items["kind"] == LANDMARK)


def joined(reports: Sequence[Report]) -> Report:
    """Several reports of one topic, as if they had come in one array."""
    items = np.concatenate([each.items for each in reports])
    segments = np.concatenate([each.segments for each in reports])
    counts = np.array([(len(e.namespaces), len(e.items), len(e.segments)) for e in reports])
    firsts = counts.cumsum(axis=0) - counts
    items["namespace"] += firsts[:, 0].repeat(counts[:, 1]).astype(np.int32)
    segments["item"] += firsts[:, 1].repeat(counts[:, 2]).astype(np.int32)
    return reports[0]._replace(
        namespaces=[name for each in reports for name in each.namespaces],
        cleared=frozenset().union(*(each.cleared for each in reports)),
        items=items,
        positions=np.concatenate([each.positions for each in reports]),
        segments=segments,
        points=np.concatenate([each.points for each in reports]),
    )
