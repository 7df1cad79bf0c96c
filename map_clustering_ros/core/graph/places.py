"""Places: the landmarks on one spot count as one, in a graph of their own that the search sees.

A place is where its founder is. A landmark joins the nearest place within `place_radius`, or
founds one.
"""

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged
from map_clustering_ros.core.graph.buckets import Buckets
from map_clustering_ros.core.graph.map_arrays import FOOTPRINT
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.graph.spatial_hash import SpatialHash
from map_clustering_ros.core.settings import Settings

# A member leaves only this many radii from its founder, and two places merge only at the radius
# over this. So the small moves of a SLAM's optimiser do neither.
SLACK = 4 / 3


class Places:
    """Places while they are off: each landmark is its own."""

    def __init__(self, landmarks: MapGraph) -> None:
        self.graph = landmarks  # The graph of places.

    def attach(self, landmarks: MapGraph) -> None:
        """Go over to a later version of the same map, whose edits are yet to be followed."""
        self.graph = landmarks

    def follow(self, edits: Edits) -> tuple[Edits, list[int]]:
        """Returns the edits of the graph of places, and the landmarks that changed place."""
        return edits, []

    def members(self, places: Array) -> Array:
        return places

    def founders(self, places: Array) -> Array:
        return places

    def by_landmark(self, by_place: Array, slots: Array, empty: int = NONE) -> Array:
        """The values of these landmarks' places."""
        return by_place[slots]

    def founders_of(self, slots: Array) -> Array:
        return slots


class SharedPlaces(Places):
    def __init__(self, landmarks: MapGraph, settings: Settings, founders: Array | None) -> None:
        """`founders` has a slot for each landmark, from an earlier run, or is None."""
        self._landmarks, self._radius = landmarks, settings.place_radius
        self._has_footprints = settings.max_radius > 0
        self._leaving_radius = min(SLACK * self._radius, settings.max_radius / 2 or np.inf)
        self._nearby, self._members = SpatialHash(self._radius), Buckets()
        self._place_of = np.empty(0, np.int64)  # By landmark.
        self._ends_of = np.empty((0, 2), np.int32)  # By route: the places between which it counts.
        self._keep_up_with_landmarks()

        slots, position = landmarks.present_slots(), landmarks.arrays.position
        if founders is None:
            founders = self._nearby.nearest_or_add(position, slots, self._radius)
        self._founder_of, self._place_of[slots] = np.unique(founders, return_inverse=True)
        self._nearby.add(self._founder_of, position[self._founder_of])
        self._members.add(slots, self._place_of[slots])
        self._next_id = len(self._founder_of)

        self._ends_of[:] = self._places_at_ends(np.arange(len(self._ends_of)))
        ends = self._ends_of[self._ends_of[:, 0] != NONE].astype(np.int64)
        self.graph = MapGraph.from_arrays(range(self._next_id), position[self._founder_of], ends)
        # By route between places, which are numbered in this order: the routes that it stands for.
        self._route_counts = np.unique(ends[:, 0] << 32 | ends[:, 1], return_counts=True)[1]
        self._measure_footprints(self.graph.present_slots())
        self.graph.touch(range(self._next_id))

    def attach(self, landmarks: MapGraph) -> None:
        self._landmarks = landmarks

    def follow(self, edits: Edits) -> tuple[Edits, list[int]]:
        self._keep_up_with_landmarks()
        touched = np.array(sorted(edits.reshaped | edits.moved), np.int64)
        shaken = self._follow_founders(touched)
        suspects = np.union1d(touched, self._members.find(shaken)) if len(shaken) else touched
        former = self._place_of[suspects]
        loose = suspects[~self._is_at_home(suspects)]
        self._settle(loose)
        for place in shaken[self._founder_of[shaken] == NONE].tolist():
            self.graph.remove_landmark(self.graph.ids[place])

        resettled = loose.tolist()
        self._follow_routes(edits.routes.union(*map(self._landmarks.routes_at, resettled)))
        place_edits = self.graph.take_edits()
        if self._has_footprints:
            places = np.union1d(former, self._place_of[suspects])
            places = places[places != NONE]
            places = places[self._founder_of[places] != NONE]
            self._measure_footprints(places)
            place_edits.moved.update(places.tolist())
        return place_edits, resettled

    def members(self, places: Array) -> Array:
        return self._members.find(places)

    def founders(self, places: Array) -> Array:
        return self._founder_of[places]

    def by_landmark(self, by_place: Array, slots: Array, empty: int = NONE) -> Array:
        self._keep_up_with_landmarks()
        places = self._place_of[slots]
        values = np.full((len(slots), *by_place.shape[1:]), empty, by_place.dtype)
        values[places != NONE] = by_place[places[places != NONE]]
        return values

    def founders_of(self, slots: Array) -> Array:
        return self.by_landmark(self._founder_of, slots)

    def _follow_founders(self, touched: Array) -> Array:
        """Move places with their founders, and return those that moved or lost their founder.

        One that comes too near to another place loses its founder too.
        """
        position, present = self._landmarks.arrays[:2]
        founders = touched[self.founders_of(touched) == touched]
        has_moved = (
            position[founders] != self.graph.arrays.position[self._place_of[founders]]
        ).any(1)
        founders = founders[has_moved | ~present[founders]]
        shaken = self._place_of[founders]
        if len(shaken):
            self._nearby.remove(founders)
            moved = founders[present[founders]]
            kept = moved[
                self._nearby.nearest_or_add(position, moved, self._radius / SLACK) == moved
            ]
            self._founder_of[shaken] = NONE
            self._founder_of[self._place_of[kept]] = kept
            self.graph.move_landmarks(self._place_of[kept], position[kept])
        return shaken

    def _is_at_home(self, slots: Array) -> Array:
        position, present = self._landmarks.arrays[:2]
        founders = self.founders_of(slots)
        distances = np.linalg.norm(position[slots] - position[founders], axis=1)
        return present[slots] & (founders != NONE) & (distances <= self._leaving_radius)

    def _settle(self, loose: Array) -> None:
        """Each joins the nearest place, or founds one."""
        position, present = self._landmarks.arrays[:2]
        arriving = loose[present[loose]]
        founders = self._nearby.nearest_or_add(position, arriving, self._radius)
        for founder in arriving[founders == arriving].tolist():
            place = self._place_of[founder]
            # A place without a founder goes to its next member, and so keeps its cluster.
            is_vacant = place != NONE and self._founder_of[place] == NONE
            name = self.graph.ids[place] if is_vacant else self._next_id
            self._next_id += 1
            self.graph.add_landmark(name, position[founder].tolist())
            place = self._place_of[founder] = self.graph.slots[name]
            if place >= len(self._founder_of):
                self._founder_of = enlarged(self._founder_of, len(self.graph.arrays.present), NONE)
            self._founder_of[place] = founder
        places = self._place_of[founders]
        self._members.remove(loose)
        self._members.add(arriving, places)
        self._place_of[loose] = NONE
        self._place_of[arriving] = places

    def _places_at_ends(self, routes: Array) -> Array:
        """The lower place and the higher, or NONE twice unless the route joins two."""
        slots = self._landmarks.arrays.arc_end.reshape(-1, 2)[routes]
        ends = np.sort(self._place_of[slots], axis=1)
        ends[(slots[:, 0] == NONE) | (ends[:, 0] == NONE) | (ends[:, 0] == ends[:, 1])] = NONE
        return ends

    def _follow_routes(self, touched: set[int]) -> None:
        routes = np.fromiter(touched, np.int64, len(touched))
        former, ends = self._ends_of[routes], self._places_at_ends(routes)
        self._ends_of[routes] = ends
        graph = self.graph
        for step, pairs in ((1, ends), (-1, former)):
            for low, high in pairs[pairs[:, 0] != NONE].tolist():
                start, end = graph.ids[low], graph.ids[high]
                if graph.arc(start, end) == NONE:
                    graph.add_route(start, end)
                route = graph.arc(start, end) // 2
                if route >= len(self._route_counts):
                    self._route_counts = enlarged(
                        self._route_counts, len(graph.arrays.arc_end) // 2
                    )
                self._route_counts[route] += step
                if self._route_counts[route] == 0:
                    graph.remove_route(start, end)

    def _measure_footprints(self, places: Array) -> None:
        """Tell the search what it needs to keep these places' landmarks within `max_radius`."""
        if not self._has_footprints:
            return
        arrays = self.graph.arrays
        if len(arrays.footprint) < len(arrays.present):
            footprint = enlarged(arrays.footprint, len(arrays.present))
            arrays = self.graph.arrays = arrays._replace(footprint=footprint)
        members = self._members.find(places)
        rows = np.searchsorted(places, self._place_of[members])
        offsets = self._landmarks.arrays.position[members] - arrays.position[places[rows]]
        footprints = np.zeros(len(places), FOOTPRINT)
        footprints["count"] = np.bincount(rows, minlength=len(places))
        for axis, name in enumerate("xyz"):
            footprints[name] = (
                np.bincount(rows, offsets[:, axis], len(places)) / footprints["count"]
            )
            offsets[:, axis] -= footprints[name][rows]
        np.maximum.at(footprints["radius"], rows, np.linalg.norm(offsets, axis=1))
        arrays.footprint[places] = footprints

    def _keep_up_with_landmarks(self) -> None:
        arrays = self._landmarks.arrays
        if len(arrays.present) > len(self._place_of):
            self._place_of = enlarged(self._place_of, len(arrays.present), NONE)
            self._nearby.reserve(len(arrays.present))
            self._members.reserve(len(arrays.present))
        if len(arrays.arc_end) > 2 * len(self._ends_of):
            self._ends_of = enlarged(self._ends_of, len(arrays.arc_end) // 2, NONE)


def places_of(landmarks: MapGraph, settings: Settings, founders: Array | None = None) -> Places:
    return (
        SharedPlaces(landmarks, settings, founders) if settings.place_radius else Places(landmarks)
    )
