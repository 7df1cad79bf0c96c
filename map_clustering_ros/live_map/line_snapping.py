"""Routes that are given by position: each point of a line is bound to a landmark."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.spatial import Grid
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.formats.state_file import Journal
from map_clustering_ros.live_map.reports import Handle, Link, Segment, link
from map_clustering_ros.live_map.route_owners import RouteOwners


@dataclass(eq=False, slots=True)
class Anchor:
    """One point of one marker."""

    handle: Handle
    point: Position
    landmark: int | None = None
    distance: float = math.inf  # How far that landmark was when it was bound; infinite once gone.
    segments: set[Segment] = field(default_factory=set)


@dataclass(slots=True)
class Drawing:
    segments: set[Segment] = field(default_factory=set)
    anchors: dict[Position, Anchor] = field(default_factory=dict)

    def link_of(self, segment: Segment) -> Link | None:
        """The route that a segment stands for, unless it waits."""
        start, end = self.anchors[segment[0]].landmark, self.anchors[segment[1]].landmark
        return None if start is None or end is None else link(start, end, segment[2])


class LineSnapping:
    """All line markers.

    A point on several coincident landmarks is bound to one, the leader, and the others are tied
    to that one by a route each. Joining each to each would cost the square of their number.
    """

    def __init__(
        self, graph: MapGraph, claims: RouteOwners, journal: Journal, reach: float
    ) -> None:
        self._graph, self._claims, self._journal = graph, claims, journal
        self.by_handle: dict[Handle, Drawing] = {}
        self.waiting = 0  # Segments with a point that no landmark has been near.
        self._anchors: Grid[Anchor] = Grid(reach)
        self._bound: dict[int, set[Anchor]] = defaultdict(set)
        self._followers: dict[int, set[int]] = {}
        self._to_tie: set[int] = set()
        self._arrived: dict[int, Position] = {}

    @cached_property
    def _landmarks(self) -> Grid[int]:
        # Made at the first line, since a map that names its routes by id never needs it.
        grid: Grid[int] = Grid(self._anchors.reach)
        for landmark in sorted(
            cast(Iterable[int], self._graph), key=lambda each: each not in self._bound
        ):
            grid.add(landmark, self._graph.position(landmark))
        return grid

    def follow_landmark(self, landmark: int, old: Position | None, new: Position | None) -> None:
        """Note that a landmark came, moved or went. `settle` draws the consequences."""
        if "_landmarks" not in vars(self):
            return
        if old is not None:
            self._landmarks.remove(landmark, old)
        if new is not None:
            self._landmarks.add(landmark, new)
            self._arrived[landmark] = new
        else:
            self._arrived.pop(landmark, None)
            for anchor in list(self._bound.get(landmark, ())):
                self._bind(anchor, *self._nearest(anchor.point, None) or (landmark, math.inf))

    def draw(
        self, handle: Handle, segments: frozenset[Segment], rebind: bool = True
    ) -> list[Link | None]:
        """Replace a marker's segments, and return what those that went stood for."""
        drawing = self.by_handle.setdefault(handle, Drawing())
        erased = [self._erase(handle, drawing, each) for each in drawing.segments - segments]
        for anchor in drawing.anchors.values() if rebind else ():
            if found := self._nearest(anchor.point, anchor.landmark):
                self._bind(anchor, *found)
        for segment in segments - drawing.segments:
            for point in segment[:2]:
                if point not in drawing.anchors:
                    self._bind(
                        self._new_anchor(handle, point),
                        *self._nearest(point, None) or (None, math.inf),
                    )
            self._add(handle, drawing, segment)
        if not segments:
            del self.by_handle[handle]
        return erased

    def count_unmatched(self, segments: Iterable[Segment]) -> int:
        return sum(not all(self._nearest(point, None) for point in each[:2]) for each in segments)

    def unmatched_points(self) -> Iterable[Position]:
        for point, anchors in self._anchors.spots.items() if self.waiting else ():
            if any(anchor.landmark is None for anchor in anchors):
                yield point

    def settle(self) -> None:
        """Offer landmarks that came or moved to the points near them, and tie the coincident."""
        arrived, self._arrived = self._arrived, {}
        for landmark, position in arrived.items():
            leader = next(iter(self._landmarks.spots[position]))
            if leader != landmark:
                if leader in self._bound:
                    self._tie(leader, landmark)
                continue
            for distance, point in self._anchors.near(position):
                for anchor in self._anchors.spots[point]:
                    if distance < anchor.distance:
                        self._bind(anchor, landmark, distance)
        leaders, self._to_tie = self._to_tie, set()
        for leader in leaders:
            self._retie(leader)

    def restore(
        self,
        anchors: Iterable[tuple[Handle, Position, int | None, float]],
        segments: Iterable[tuple[Handle, Segment]],
        ties: Iterable[tuple[int, int]],
    ) -> None:
        for handle, point, landmark, distance in anchors:
            self._bind(self._new_anchor(handle, point), landmark, distance)
        for handle, segment in segments:
            self._add(handle, self.by_handle[handle], segment)
        for leader, follower in ties:
            self._tie(leader, follower)
        self._to_tie.clear()
        if self.by_handle:
            _ = self._landmarks

    def _nearest(self, point: Position, preferred: int | None) -> tuple[int, float] | None:
        grid, distance = self._landmarks, 0.0
        if point not in grid.spots:
            distance, point = min(grid.near(point), default=(math.inf, point))
        if (spot := grid.spots.get(point)) is None:
            return None
        return (
            preferred if preferred is not None and preferred in spot else next(iter(spot))
        ), distance

    def _new_anchor(self, handle: Handle, point: Position) -> Anchor:
        anchor = self.by_handle.setdefault(handle, Drawing()).anchors[point] = Anchor(handle, point)
        self._anchors.add(anchor, point)
        self._journal["anchors"][(*handle, *point)] = None, math.inf
        return anchor

    def _bind(self, anchor: Anchor, landmark: int | None, distance: float) -> None:
        if landmark is not None and distance < math.inf:
            self._to_tie.add(landmark)
        if (landmark, distance) == (anchor.landmark, anchor.distance):
            return
        drawing = self.by_handle[anchor.handle]
        for segment in anchor.segments:
            self._count(drawing, segment, -1)
        self._release(anchor)
        anchor.landmark, anchor.distance = landmark, distance
        if landmark is not None:
            self._bound[landmark].add(anchor)
        for segment in anchor.segments:
            self._count(drawing, segment, 1)
        self._journal["anchors"][(*anchor.handle, *anchor.point)] = landmark, distance

    def _release(self, anchor: Anchor) -> None:
        if anchor.landmark is not None:
            self._bound[anchor.landmark].remove(anchor)
            if not self._bound[anchor.landmark]:
                del self._bound[anchor.landmark]
                self._to_tie.add(anchor.landmark)

    def _add(self, handle: Handle, drawing: Drawing, segment: Segment) -> None:
        drawing.segments.add(segment)
        drawing.anchors[segment[0]].segments.add(segment)
        drawing.anchors[segment[1]].segments.add(segment)
        self._count(drawing, segment, 1)
        self._journal["segments"][(*handle, *segment[0], *segment[1], segment[2])] = ()

    def _erase(self, handle: Handle, drawing: Drawing, segment: Segment) -> Link | None:
        erased = self._count(drawing, segment, -1)
        drawing.segments.remove(segment)
        self._journal["segments"][(*handle, *segment[0], *segment[1], segment[2])] = None
        for point in {segment[0], segment[1]}:
            anchor = drawing.anchors[point]
            anchor.segments.remove(segment)
            if not anchor.segments:
                self._release(anchor)
                self._anchors.remove(anchor, point)
                del drawing.anchors[point]
                self._journal["anchors"][(*handle, *point)] = None
        return erased

    def _count(self, drawing: Drawing, segment: Segment, step: int) -> Link | None:
        route = drawing.link_of(segment)
        if route is None:
            self.waiting += step
        else:
            self._claims.change(route, step)
        return route

    def _retie(self, leader: int) -> None:
        former, wanted = self._followers.get(leader, set()), set[int]()
        if leader in self._bound:
            if leader not in self._graph:
                return
            wanted = self._landmarks.spots[self._graph.position(leader)].keys() - {leader}
        for follower in former - wanted:
            former.remove(follower)
            self._claims.change(link(leader, follower), -1)
            self._journal["ties"][leader, follower] = None
        for follower in wanted - former:
            self._tie(leader, follower)
        if not wanted:
            self._followers.pop(leader, None)

    def _tie(self, leader: int, follower: int) -> None:
        followers = self._followers.setdefault(leader, set())
        if follower not in followers:
            followers.add(follower)
            self._claims.change(link(leader, follower), 1)
            self._journal["ties"][leader, follower] = ()
