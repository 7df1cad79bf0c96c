"""The arrays that hold a map."""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged, record

CLOSED = math.inf  # The cost of driving a one-way route backwards.
# The landmarks of a place: their number, their centre as seen from the place, and their radius.
FOOTPRINT = record(**dict.fromkeys(("count", "x", "y", "z", "radius"), np.float64))


class MapArrays(NamedTuple):
    """The map as kernels read it.

    Each id has a slot, also while routes only wait for it. Route `r` is the two arcs `2r` and
    `2r + 1`, one for each direction, and the arcs that leave a slot form a doubly linked list.
    """

    position: Array  # (slots, 3)
    present: Array  # (slots,) whether the landmark is on the map
    first_arc: Array  # (slots,)
    arc_end: Array  # (arcs,) the slot that it leads to; NONE while unused
    next_arc: Array  # (arcs,)
    previous_arc: Array  # (arcs,)
    arc_cost: Array  # (arcs,) NaN for the route's length, or CLOSED
    footprint: Array = np.empty(0, FOOTPRINT)  # (slots,) in a graph of places under `max_radius`

    @classmethod
    def empty(cls) -> "MapArrays":
        first, ends, following, previous = np.empty((4, 0), np.int32)
        return cls(
            np.empty((0, 3)), np.empty(0, bool), first, ends, following, previous, np.empty(0)
        )

    @classmethod
    def linked(
        cls, positions: Array, ends: Array, one_way: Array | None, costs: Array | None
    ) -> "MapArrays":
        """The arrays of a whole map. Arc `2r` leads from the lower slot to the higher."""
        kept = ends[:, 0] != ends[:, 1]
        starts, finishes = ends.compress(kept, axis=0).astype(np.int64).T
        keys = np.minimum(starts, finishes) << 32 | np.maximum(starts, finishes)
        pairs = np.sort(keys)
        pairs = np.concatenate((pairs[:1], pairs[1:].compress(pairs[1:] != pairs[:-1])))
        arc_end = np.empty(2 * len(pairs), np.int32)
        arc_end[::2], arc_end[1::2] = pairs & 0xFFFFFFFF, pairs >> 32
        first, following, previous = _lists(arc_end, len(positions))

        positions, present = np.array(positions, float, order="C"), np.ones(len(positions), bool)
        unpriced = np.full(len(arc_end), np.nan)
        arrays = cls(positions, present, first, arc_end, following, previous, unpriced)
        if one_way is not None or costs is not None:
            arcs = 2 * np.searchsorted(pairs, keys) + (starts > finishes)
            two_way = np.ones(len(arcs), bool) if one_way is None else ~one_way[kept]
            costs = np.full(len(arcs), np.nan) if costs is None else costs[kept]
            arrays._open_only(np.r_[arcs, arcs[two_way] ^ 1], np.r_[costs, costs[two_way]])
        return arrays

    def _open_only(self, arcs: Array, costs: Array) -> None:
        steps = self.position[self.arc_end[arcs]] - self.position[self.arc_end[arcs ^ 1]]
        order = np.lexsort((np.where(np.isnan(costs), np.linalg.norm(steps, axis=1), costs), arcs))
        cheapest = order[np.diff(arcs[order], prepend=-1) != 0]
        self.arc_cost[:] = CLOSED
        self.arc_cost[arcs[cheapest]] = costs[cheapest]

    def with_more_slots(self) -> "MapArrays":
        length = max(64, 2 * len(self.present))
        return self._replace(
            position=enlarged(self.position, length),
            present=enlarged(self.present, length),
            first_arc=enlarged(self.first_arc, length, NONE),
        )

    def with_more_arcs(self) -> "MapArrays":
        length = max(128, 2 * len(self.arc_end))
        return self._replace(
            arc_end=enlarged(self.arc_end, length, NONE),
            next_arc=enlarged(self.next_arc, length),
            previous_arc=enlarged(self.previous_arc, length),
            arc_cost=enlarged(self.arc_cost, length),
        )

    def link(self, arc: int, slot: int, end: int) -> None:
        """Let an unused arc lead from `slot` to `end`, closed for now."""
        following, self.first_arc[slot] = self.first_arc[slot], arc
        self.arc_end[arc], self.arc_cost[arc] = end, CLOSED
        self.next_arc[arc], self.previous_arc[arc] = following, NONE
        if following != NONE:
            self.previous_arc[following] = arc

    def unlink(self, arc: int, slot: int) -> None:
        previous, following = self.previous_arc[arc], self.next_arc[arc]
        if previous == NONE:
            self.first_arc[slot] = following
        else:
            self.next_arc[previous] = following
        if following != NONE:
            self.previous_arc[following] = previous
        self.arc_end[arc] = NONE


def _lists(arc_end: Array, slots: int) -> tuple[Array, Array, Array]:
    """The first arc of each slot, and the next and the previous of each arc."""
    # Sorting numbers that hold a start and an arc is several times as fast as an argsort.
    both = np.sort(arc_end.astype(np.int64) << 32 | np.arange(len(arc_end)) ^ 1)
    starts, arcs = both >> 32, both & 0xFFFFFFFF
    continues = starts[1:] == starts[:-1]
    following, previous = np.full((2, len(arcs)), NONE, np.int32)
    following[arcs[:-1]] = np.where(continues, arcs[1:], NONE)
    previous[arcs[1:]] = np.where(continues, arcs[:-1], NONE)
    first, heads = np.full(slots, NONE, np.int32), np.flatnonzero(previous == NONE)
    first[arc_end[heads ^ 1]] = heads
    return first, following, previous
