"""The map: landmarks and routes, each edited at constant amortised cost."""

import copy
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_arrays import CLOSED, MapArrays
from map_clustering_ros.core.graph.validation import (
    LandmarkId,
    Position,
    checked_cost,
    checked_id,
    checked_position,
)

MAX_LANDMARKS = 5_000_000
MAX_WAITING_ROUTES = 2_000_000


class Route(NamedTuple):
    """The arguments of `add_route`."""

    start: LandmarkId
    end: LandmarkId
    one_way: bool = False
    cost: float | None = None


class SourceFile(NamedTuple):
    """The file that a map was read from, which holds more than the map does."""

    extension: str
    content: bytes


class Edits(NamedTuple):
    """The slots that changed."""

    reshaped: set[int]  # Came, went, or gained or lost a route.
    moved: set[int]
    repriced: set[int]  # A route from here has another cost, or was opened or closed one way.
    routes: set[int]  # Not slots, but the numbers of the routes that were added or removed.

    @classmethod
    def none(cls) -> "Edits":
        return cls(set(), set(), set(), set())


class MapGraph:
    """Landmarks with 3D positions, and the routes between them."""

    def __init__(self) -> None:
        self.arrays = MapArrays.empty()
        self.ids: list[LandmarkId] = []  # By slot.
        self.slots: dict[LandmarkId, int] = {}
        self.route_count = 0  # Routes with both ends on the map, a pair of landmarks counting once.
        self.source: SourceFile | None = None  # Lets a writer keep what else the file held.
        self._landmark_count = 0
        self._all_routes = 0
        self._free_slots: list[int] = []
        self._free_routes: list[int] = []
        self._edits = Edits.none()

    @classmethod
    def from_arrays(
        cls,
        ids: Sequence[LandmarkId],
        positions: Array,
        ends: Array,
        one_way: Array | None = None,
        costs: Array | None = None,
        awaited: int = 0,
    ) -> "MapGraph":
        """A whole map at once, from values that are checked already.

        `ids` are distinct, `positions` is (n, 3) and `ends` holds a pair of indices for each route.
        A cost of NaN is the route's length, and of a repeated route the cheapest counts. The last
        `awaited` ids are not on the map, and their routes wait.
        """
        if len(ids) - awaited > MAX_LANDMARKS:
            raise MapError(f"a map holds at most {MAX_LANDMARKS:,} landmarks, not {len(ids):,}")
        graph = cls()
        graph.ids, graph.slots = list(ids), dict(zip(ids, range(len(ids)), strict=True))
        graph.arrays = MapArrays.linked(positions, ends, one_way, costs)
        graph._landmark_count = len(ids)
        graph.route_count = graph._all_routes = len(graph.arrays.arc_end) // 2
        for slot in range(len(ids) - awaited, len(ids)):
            graph._set_present(slot, False)
        return graph

    def __len__(self) -> int:
        return self._landmark_count

    def __contains__(self, landmark: Any) -> bool:
        return landmark in self.slots and bool(self.arrays.present[self.slots[landmark]])

    def __iter__(self) -> Iterator[LandmarkId]:
        return map(self.ids.__getitem__, self.present_slots().tolist())

    def __repr__(self) -> str:
        return f"<MapGraph of {len(self)} landmarks and {self.route_count} routes>"

    @property
    def waiting_route_count(self) -> int:
        """The routes with an end that is not on the map."""
        return self._all_routes - self.route_count

    def slot_of(self, landmark: LandmarkId) -> int:
        if landmark not in self:
            raise MapError(f"landmark {landmark!r} is not on the map")
        return self.slots[landmark]

    def position(self, landmark: LandmarkId) -> Position:
        x, y, z = self.arrays.position[self.slot_of(landmark)].tolist()
        return x, y, z

    def present_slots(self) -> Array:
        return np.flatnonzero(self.arrays.present)

    def route_slots(self) -> Array:
        """The (routes, 2) slots at the ends of the routes that do not wait."""
        ends = self.arrays.arc_end.reshape(-1, 2)
        ends = ends[ends[:, 0] != NONE]
        return ends[self.arrays.present[ends[:, 0]] & self.arrays.present[ends[:, 1]]]

    def routes(self, waiting: bool = False) -> Iterator[Route]:
        """The routes between known landmarks, and with `waiting` the others too."""
        present, ends = self.arrays.present.tolist(), self.arrays.arc_end.tolist()
        costs = self.arrays.arc_cost.tolist()
        for route in self._used_routes().tolist():
            end, start = ends[2 * route : 2 * route + 2]
            if waiting or (present[start] and present[end]):
                yield from _described(
                    self.ids[start], self.ids[end], *costs[2 * route : 2 * route + 2]
                )

    def routes_at(self, slot: int) -> Iterator[int]:
        """The numbers of a slot's routes, also of those that wait."""
        arc = int(self.arrays.first_arc[slot])
        while arc != NONE:
            yield arc // 2
            arc = int(self.arrays.next_arc[arc])

    def __deepcopy__(self, _: object) -> "MapGraph":
        return self.copy()

    def copy(self) -> "MapGraph":
        twin = copy.copy(self)
        vars(twin).pop("_routes", None)
        for name in ("ids", "slots", "_free_slots", "_free_routes"):
            setattr(twin, name, getattr(self, name).copy())
        twin.arrays = MapArrays(*(array.copy() for array in self.arrays))
        twin._edits = Edits(*(slots.copy() for slots in self._edits))
        return twin

    def renamed(self, names: Mapping[LandmarkId, LandmarkId]) -> "MapGraph":
        """A copy with the same slots and source, and with new ids for the landmarks in `names`."""
        twin = self.copy()
        twin.ids = [names.get(landmark, landmark) for landmark in self.ids]
        twin.slots = {}
        for slot in self.slots.values():
            if twin.slots.setdefault(twin.ids[slot], slot) != slot:
                raise MapError(f"two landmarks would have the id {twin.ids[slot]!r}")
        return twin

    def add_landmark(self, landmark: LandmarkId, position: Sequence[float] | Array) -> None:
        """Add a landmark at a 2D or 3D position in metres, or move a known one."""
        landmark = checked_id(landmark)
        point = checked_position(landmark, position)
        if landmark in self:
            if point == self.position(landmark):
                return
            slot = self.slots[landmark]
            self._edits.moved.add(slot)
        elif len(self) >= MAX_LANDMARKS:
            raise MapError(f"the map is full at {MAX_LANDMARKS:,} landmarks")
        else:
            was_known, slot = landmark in self.slots, self._slot(landmark)
            self._set_present(slot, True)
            if was_known and point != tuple(self.arrays.position[slot]):
                self._edits.moved.add(slot)
        self.arrays.position[slot] = point

    def move_landmarks(self, slots: Array, positions: Array) -> None:
        """Move many landmarks that are on the map, to positions that are checked already."""
        self.arrays.position[slots] = positions
        self._edits.moved.update(slots.tolist())

    def remove_landmark(self, landmark: LandmarkId) -> None:
        """Take a landmark off the map, if it is there. Its routes wait for it to come back."""
        if checked_id(landmark) in self:
            self._set_present(self.slots[landmark], False)

    def add_route(
        self, start: LandmarkId, end: LandmarkId, one_way: bool = False, cost: float | None = None
    ) -> None:
        """Open a route at `cost`, by default its length. It waits for an end that is not known.

        A one-way route leaves the opposite direction as it was.
        """
        start, end, price = checked_id(start), checked_id(end), checked_cost(start, end, cost)
        if one_way not in (False, True):
            raise MapError(f"one_way must be True or False, not {one_way!r}; a cost comes after it")
        if start == end:
            return
        arc = self.arc(start, end)
        is_new = arc == NONE
        if is_new:
            arc = self._new_route(start, end)
        for each in (arc,) if one_way else (arc, arc ^ 1):
            if is_new:
                self.arrays.arc_cost[each] = price
            else:
                self._reprice(each, price)

    def remove_route(self, start: LandmarkId, end: LandmarkId, one_way: bool = False) -> None:
        """Remove a route if it is there, or with `one_way` only its direction from `start`."""
        arc = self.arc(checked_id(start), checked_id(end))
        if arc == NONE:
            return
        if one_way and self.arrays.arc_cost[arc ^ 1] != CLOSED:
            self._reprice(arc, CLOSED)
            return
        near, far = self.slots[start], self.slots[end]
        self.arrays.unlink(arc, near)
        self.arrays.unlink(arc ^ 1, far)
        self._free_routes.append(self._routes.pop(_pair(near, far)))
        self._all_routes -= 1
        self._edits.routes.add(arc // 2)
        self._count_route(near, far, -1)

    def touch(self, slots: Iterable[int]) -> None:
        """Count these slots as edited."""
        self._edits.reshaped.update(slots)

    def take_edits(self) -> Edits:
        """What changed since the last call. Slots that fell empty are reused from now on."""
        edits, self._edits = self._edits, Edits.none()
        present, first_arc = self.arrays.present, self.arrays.first_arc
        for slot in edits.reshaped:
            if not present[slot] and first_arc[slot] == NONE:
                del self.slots[self.ids[slot]]
                self._free_slots.append(slot)
        return edits

    def _used_routes(self) -> Array:
        return np.flatnonzero(self.arrays.arc_end[::2] != NONE)

    @cached_property
    def _routes(self) -> dict[int, int]:
        """By `_pair` of slots. Only edits need it, and most maps are only read."""
        routes = self._used_routes()
        higher, lower = self.arrays.arc_end.reshape(-1, 2)[routes].astype(np.int64).T
        return dict(zip((lower << 32 | higher).tolist(), routes.tolist(), strict=True))

    def _slot(self, landmark: LandmarkId) -> int:
        slot = self.slots.get(landmark)
        if slot is None:
            if self._free_slots:
                slot = self._free_slots.pop()
                self.ids[slot] = landmark
            else:
                slot = len(self.ids)
                self.ids.append(landmark)
                if slot == len(self.arrays.present):
                    self.arrays = self.arrays.with_more_slots()
            self.slots[landmark] = slot
        return slot

    def _set_present(self, slot: int, present: bool) -> None:
        arrays, step = self.arrays, 1 if present else -1
        arrays.present[slot] = present
        self._landmark_count += step
        self._edits.reshaped.add(slot)
        arc = arrays.first_arc[slot]
        while arc != NONE:
            neighbour = int(arrays.arc_end[arc])
            if arrays.present[neighbour]:
                self.route_count += step
                self._edits.reshaped.add(neighbour)
            arc = arrays.next_arc[arc]

    def arc(self, start: LandmarkId, end: LandmarkId) -> int:
        """The arc from one to the other, open or closed. NONE if they have no route."""
        near, far = self.slots.get(start), self.slots.get(end)
        if near is None or far is None:
            return NONE
        route = self._routes.get(_pair(near, far))
        return NONE if route is None else 2 * route + (near > far)

    def _new_route(self, start: LandmarkId, end: LandmarkId) -> int:
        if self.waiting_route_count >= MAX_WAITING_ROUTES and not (start in self and end in self):
            raise MapError(f"{MAX_WAITING_ROUTES:,} routes already wait for their ends")
        near, far = self._slot(start), self._slot(end)
        route = self._free_routes.pop() if self._free_routes else self._all_routes
        if 2 * route == len(self.arrays.arc_end):
            self.arrays = self.arrays.with_more_arcs()
        self._routes[_pair(near, far)] = route
        self._all_routes += 1
        self._edits.routes.add(route)
        arc = 2 * route + (near > far)
        self.arrays.link(arc, near, far)
        self.arrays.link(arc ^ 1, far, near)
        self._count_route(near, far, 1)
        return arc

    def _reprice(self, arc: int, price: float) -> None:
        former, self.arrays.arc_cost[arc] = self.arrays.arc_cost[arc], price
        if former != price and not (math.isnan(former) and math.isnan(price)):
            self._edits.repriced.add(int(self.arrays.arc_end[arc ^ 1]))

    def _count_route(self, near: int, far: int, step: int) -> None:
        present = self.arrays.present
        if present[near] and present[far]:
            self.route_count += step
            self._edits.reshaped.update((near, far))
        elif step < 0:
            self._edits.reshaped.update(slot for slot in (near, far) if not present[slot])


def _pair(near: int, far: int) -> int:
    return near << 32 | far if near < far else far << 32 | near


def _described(start: LandmarkId, end: LandmarkId, there: float, back: float) -> Iterator[Route]:
    forward, backward = (None if math.isnan(cost) else cost for cost in (there, back))
    if forward != CLOSED:
        yield Route(start, end, forward != backward, forward)
    if backward not in (CLOSED, forward):
        yield Route(end, start, True, backward)
