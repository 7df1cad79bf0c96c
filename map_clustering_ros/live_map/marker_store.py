"""Who said what about the map, and the edits that follow from each new report."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import cast

import numpy as np

from map_clustering_ros.core.base.arrays import NONE
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph import map_graph as limits
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.formats.state_file import Journal, StateFile
from map_clustering_ros.live_map.line_snapping import LineSnapping
from map_clustering_ros.live_map.recency import Recency
from map_clustering_ros.live_map.reports import (
    MAP_FILE,
    Content,
    Key,
    Link,
    Report,
    Segment,
    Source,
    Verdict,
    link,
)
from map_clustering_ros.live_map.route_owners import RouteOwners

Contents = dict[tuple[str, Key], Content]


class MarkerStore:
    """Edits a graph by reports, and notes in a journal the rows that the state file needs."""

    def __init__(
        self, graph: MapGraph, journal: Journal, snap_distance: float, refuse: Callable[[str], None]
    ) -> None:
        self._graph, self._journal, self._refuse = graph, journal, refuse
        self._claims = RouteOwners(graph)
        self._drawings = LineSnapping(graph, self._claims, journal, snap_distance)
        self._sources: dict[Key, Source] = {}  # Of each landmark and link.
        self._given: dict[Source, set[Key]] = defaultdict(set)  # Landmarks, links and drawings.
        self._recency = Recency()
        self._unsettled_waiting = 0
        self.last_positions: dict[int, Position] = {}  # Of removed landmarks, until cleared.
        self.replaced_routes = 0  # Lost because their marker was sent again with other points.

    @property
    def waiting_routes(self) -> int:
        return self._graph.waiting_route_count + self._drawings.waiting + self._unsettled_waiting

    def awaited(self, most: int) -> set[str]:
        """Some of the landmarks and points that routes wait for."""
        arrays = self._graph.arrays
        slots = np.flatnonzero(~arrays.present & (arrays.first_arc != NONE))[:most].tolist()
        points = islice(self._drawings.unmatched_points(), most)
        return {f"landmark {self._graph.ids[slot]}" for slot in slots} | {
            "a landmark at ({:.3f}, {:.3f}, {:.3f})".format(*point) for point in points
        }

    def apply(self, report: Report, before_loss: Callable[[], object]) -> None:
        """Apply a report as a whole, calling `before_loss` first if it removes most of the map."""
        contents, topic = self._news(report), report.topic
        swept = self._swept(report)
        only_adds = self._lacks_its_landmarks(report, swept)
        if not only_adds:
            contents = dict.fromkeys(swept, Verdict.GONE) | contents
        if self._removes_most(topic, contents):
            before_loss()

        # Removals free ids for other namespaces, and landmarks must stand before lines seek them.
        for (namespace, key), content in contents.items():
            if content is Verdict.GONE:
                self._take_back((topic, namespace), key)
        for (namespace, key), content in contents.items():
            if isinstance(content, tuple) and isinstance(key, int):
                self._place((topic, namespace), key, content)
        erased: list[Link | None] = []
        for (namespace, key), content in contents.items():
            if isinstance(key, Link) and content is Verdict.OPEN:
                self._open((topic, namespace), key)
            elif isinstance(key, int) and isinstance(content, frozenset):
                erased += self._draw((topic, namespace), key, content, only_adds)
        self._settle()
        if not report.cleared:
            self.replaced_routes += sum(each is None or each not in self._claims for each in erased)

    def add_map(self, graph: MapGraph) -> None:
        """Take in a map whose ids fit a message. No DELETEALL reaches it."""
        for landmark in cast(Iterable[int], graph):
            self._place(MAP_FILE, landmark, graph.position(landmark))
        for start, end, one_way, cost in graph.routes():
            self._open(MAP_FILE, link(cast(int, start), cast(int, end), one_way), cost)
        self._settle()

    def restore(self, saved: StateFile) -> None:
        for landmark, x, y, z, topic, namespace in saved.rows("landmarks"):
            self._place((topic, namespace), landmark, (x, y, z))
        for start, end, one_way, topic, namespace, cost in saved.rows("links"):
            self._open((topic, namespace), Link(start, end, bool(one_way)), cost)
        self._drawings.restore(
            ((row[:3], row[3:6], *row[6:]) for row in saved.rows("anchors")),
            ((row[:3], (row[3:6], row[6:9], bool(row[9]))) for row in saved.rows("segments")),
            saved.rows("ties"),
        )
        for topic, namespace, marker in self._drawings.by_handle:
            self._given[topic, namespace].add(marker)
        self._settle()

    def _news(self, report: Report) -> Contents:
        """The contents that nothing sent later has overtaken."""
        recency, topic, stamp = self._recency, report.topic, report.stamp
        recency.age()
        for namespace in report.cleared:
            recency.admit((topic, namespace), stamp)
        current = {
            namespace
            for namespace in {namespace for namespace, _ in report.contents}
            if max(recency.latest((topic, "")), recency.latest((topic, namespace))) <= stamp
        }
        return {
            (namespace, key): content
            for (namespace, key), content in report.contents.items()
            if namespace in current and recency.admit(_subject(topic, namespace, key), stamp)
        }

    def _swept(self, report: Report) -> list[tuple[str, Key]]:
        """What the report's DELETEALLs take back, as it does not give it again."""
        all_refused = report.contents and all(
            content is Verdict.REFUSED for content in report.contents.values()
        )
        if all_refused or not report.cleared:
            return []
        return [
            (namespace, key)
            for (topic, namespace), keys in self._given.items()
            if topic == report.topic and report.cleared & {"", namespace}
            for key in keys
            if (namespace, key) not in report.contents
            and self._recency.latest(_subject(topic, namespace, key)) <= report.stamp
        ]

    def _lacks_its_landmarks(self, report: Report, swept: list[tuple[str, Key]]) -> bool:
        """Whether it has routes but no landmarks, although its source had some."""
        if not any(self._is_landmark((report.topic, namespace), key) for namespace, key in swept):
            return False
        contents = report.contents.values()
        has_routes = any(isinstance(each, frozenset) or each is Verdict.OPEN for each in contents)
        return has_routes and not any(isinstance(each, tuple) for each in contents)

    def _removes_most(self, topic: str, contents: Contents) -> bool:
        landmarks = routes = 0
        for (namespace, key), content in contents.items():
            if content is not Verdict.GONE:
                continue
            if isinstance(key, Link):
                routes += key in self._sources
            elif drawing := self._drawings.by_handle.get((topic, namespace, key)):
                routes += len(drawing.segments)
            else:
                landmarks += self._is_landmark((topic, namespace), key)
        size, all_routes = len(self._graph), self._graph.route_count + self.waiting_routes
        return 2 * landmarks > size or 2 * (landmarks + routes) > size + all_routes

    def _is_landmark(self, source: Source, key: Key) -> bool:
        """Whether a marker from this source with this id stands for a landmark on the map."""
        return isinstance(key, int) and self._sources.get(key) == source

    def _take_back(self, source: Source, key: Key) -> None:
        if isinstance(key, Link):
            if key in self._sources:
                self._disown(key)
                self._claims.change(key, -1)
                self._claims.costs.pop(key, None)
                self._journal["links"][key] = None
        elif (*source, key) in self._drawings.by_handle:
            self._drawings.draw((*source, key), frozenset())
            self._given[source].remove(key)
        elif self._is_landmark(source, key):
            self._disown(key)
            position = self.last_positions[key] = self._graph.position(key)
            self._graph.remove_landmark(key)
            self._drawings.follow_landmark(key, position, None)
            self._journal["landmarks"][key,] = None

    def _place(self, source: Source, landmark: int, position: Position) -> None:
        owner = self._sources.get(landmark)
        former = None if owner is None else self._graph.position(landmark)
        if owner == MAP_FILE:
            if position != former:
                self._refuse(f"landmark {landmark} conflicts with that of map_file; use other ids")
            return
        if owner is not None and owner[1] != source[1]:
            self._refuse(
                f"landmark {landmark} in namespace {source[1]!r} conflicts with that in "
                f"{owner[1]!r}; give them different ids, or choose one with 'namespaces'"
            )
            return
        if (owner, former) == (source, position):
            return
        try:
            self._graph.add_landmark(landmark, position)
        except MapError as error:
            self._refuse(str(error))
            return
        if (*source, landmark) in self._drawings.by_handle:
            self._take_back(source, landmark)
        self._own(landmark, source)
        self._drawings.follow_landmark(landmark, former, position)
        self._journal["landmarks"][landmark,] = (*position, *source)

    def _open(self, source: Source, route: Link, cost: float | None = None) -> None:
        owner = self._sources.get(route)
        if owner in (source, MAP_FILE):
            return
        if owner is None:
            waits = not (route.start in self._graph and route.end in self._graph)
            if self._is_full(waits):
                return
            self._unsettled_waiting += waits
            self._claims.change(route, 1)
        if cost is not None:
            self._claims.costs[route] = cost
        self._own(route, source)
        self._journal["links"][route] = (*source, cost)

    def _draw(
        self, source: Source, marker: int, segments: frozenset[Segment], only_adds: bool
    ) -> list[Link | None]:
        former = self._drawings.by_handle.get((*source, marker))
        if former and only_adds:
            segments |= {each for each in former.segments if former.link_of(each)}
        if self.waiting_routes + len(segments) > limits.MAX_WAITING_ROUTES:
            added = segments - former.segments if former else segments
            if self._is_full(self._drawings.count_unmatched(added)):
                return []
        if self._is_landmark(source, marker):
            self._take_back(source, marker)
        if segments:
            self._given[source].add(marker)
        else:
            self._given[source].discard(marker)
        return self._drawings.draw((*source, marker), segments, rebind=not only_adds)

    def _is_full(self, more: int) -> bool:
        is_full = more > 0 and self.waiting_routes + more > limits.MAX_WAITING_ROUTES
        if is_full:
            self._refuse(f"at most {limits.MAX_WAITING_ROUTES:,} routes may wait for their ends")
        return is_full

    def _own(self, key: Key, source: Source) -> None:
        if key in self._sources:
            self._disown(key)
        self._sources[key] = source
        self._given[source].add(key)

    def _disown(self, key: Key) -> None:
        self._given[self._sources.pop(key)].remove(key)

    def _settle(self) -> None:
        self._drawings.settle()
        self._claims.settle(self._refuse)
        self._unsettled_waiting = 0


def _subject(topic: str, namespace: str, key: Key) -> object:
    """A route by id is one thing whoever names it; a marker's id counts within its source."""
    return key if isinstance(key, Link) else (topic, namespace, key)
