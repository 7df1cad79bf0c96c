"""The rules of the input: the edits of the map that follow from each report."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, count_true
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.clusterer import MapClusterer
from map_clustering_ros.core.graph import map_graph as limits
from map_clustering_ros.formats.state_tables import (
    LANDMARK,
    LINE,
    MAP_FILE,
    ONE_WAY,
    TIE,
    TWO_WAY,
    SavedMap,
    arcs_of_claims,
    arcs_of_segments,
    pair_keys,
)
from map_clustering_ros.live_map.archiving import is_another_map, removes_most
from map_clustering_ros.live_map.claims import Claim, Claims, Comparison, Source
from map_clustering_ros.live_map.comparison import DRAWN, MOVED, NEW
from map_clustering_ros.live_map.conflicts import conflict, means_another
from map_clustering_ros.live_map.landmark_index import LandmarkIndex
from map_clustering_ros.live_map.line_snapping import LineSnapping, is_waiting
from map_clustering_ros.live_map.reports import GIVEN, GONE, Report
from map_clustering_ros.live_map.route_owners import RouteOwners
from map_clustering_ros.live_map.ties import Ties

_MOST_REFUSALS_KEPT = 100_000  # Beyond one for each landmark of the map.
_NO_ROWS = np.empty(0, np.int64)


class _Item(NamedTuple):
    """One that is new to its source."""

    number: int
    source: int
    kind: int
    verdict: int
    start: int
    end: int


class _Difference(NamedTuple):
    comparison: Comparison
    news: list[_Item]
    gone: Array  # Rows of the claims.
    only_adds: bool  # It has routes but no landmarks, although its source had some.


class MarkerStore:
    def __init__(
        self,
        live: MapClusterer,
        saved: SavedMap,
        sources: dict[int, Source],
        snap_distance: float,
        refuse: Callable[[str], None],
    ) -> None:
        """`live` has the map that `saved` describes."""
        self._live, self._graph, self._refuse = live, live.graph, refuse
        followers = saved.claims["end"][saved.claims["kind"] == TIE]
        self.claims = Claims(saved.claims, sources)
        self.landmarks = LandmarkIndex(live.graph, snap_distance, followers)
        self._owners = RouteOwners(live, self._given_between)
        self.lines = LineSnapping(saved.segments, self.landmarks, self._owners, snap_distance)
        self._ties = Ties(self.claims, self.landmarks, self.lines, self._owners)
        if len(saved.segments):
            self.landmarks.place(_NO_ROWS)
        self.replaced_routes = 0  # Lost because their marker was sent again with other points.
        self.removals = 0  # Rises whenever a landmark or a route goes.

    @property
    def waiting_routes(self) -> int:
        return self._graph.waiting_route_count + self.lines.waiting

    def awaited(self, most: int) -> set[str]:
        """Some of the landmarks and points that routes wait for."""
        arrays = self._graph.arrays
        slots = np.flatnonzero(~arrays.present & (arrays.first_arc != NONE))[:most].tolist()
        points = self.lines.unmatched_points(most).tolist() if self.lines.waiting else []
        return {f"landmark {self._graph.ids[slot]}" for slot in slots} | {
            "a landmark at ({:.3f}, {:.3f}, {:.3f})".format(*point) for point in points
        }

    def would_replace_map(self, report: Report) -> bool:
        return self._replaces_map(report, self._difference(report))

    def apply(self, report: Report, before_loss: Callable[[], object]) -> None:
        """Apply a report as a whole, calling `before_loss` first if it replaces the map."""
        difference = self._difference(report)
        comparison, news, gone, only_adds = difference
        if self._replaces_map(report, difference):
            before_loss()
        # Removals free ids for other namespaces, and landmarks must stand before lines seek them.
        has_left = len(gone) > 0 and self._take_back(gone)
        moved = self._move(report, comparison)
        arrived, replaced = self._add_landmarks(report, comparison, news)
        self._add_routes(comparison, news)

        twins = slots = _NO_ROWS
        if self.landmarks.is_used and (len(moved) or arrived):
            slots = np.concatenate((moved, np.array(arrived, np.int64)))
            twins = self.landmarks.place(slots)
        drawn = self._draw(report, comparison, news, only_adds, replaced)
        if self.landmarks.is_used:
            self.lines.follow_arrivals(self._graph.arrays.position[slots], len(moved) > 0)
            self._ties.follow(twins, drawn, has_left or len(moved) > 0 or self.lines.has_unbound)
            self.lines.has_unbound = False

        closed = self._owners.settle()
        self.removals += len(closed) + has_left
        for segments in replaced if not report.cleared else ():
            is_closed = np.isin(pair_keys(*segments["ends"].T), closed)
            self.replaced_routes += count_true(is_closed | is_waiting(segments))
        self.claims.forget_unused_sources()

    def _difference(self, report: Report) -> _Difference:
        comparison = self.claims.compare(report, self._graph.arrays.position)
        numbers = comparison.where(NEW)
        news = [
            _Item(number, comparison.sources[namespace], *rest)
            for number, (namespace, *rest) in zip(
                numbers.tolist(), report.items[numbers].tolist(), strict=True
            )
        ]
        gone, only_adds = _NO_ROWS, False
        deletions = [item for item in news if item.verdict == GONE]
        if not (deletions or report.cleared):
            return _Difference(comparison, news, gone, only_adds)

        given_again = comparison.rows[(report.items["verdict"] != GONE) & (comparison.rows != NONE)]
        is_all_bad = (report.items["verdict"] > GONE).any() and not report.is_given().any()
        if report.cleared and not is_all_bad:
            gone = _without(self.claims.cleared_by(report), given_again)
            loses_landmarks = (self.claims.table.rows["slot"][gone] != NONE).any()
            if loses_landmarks and report.is_given().any() and not report.gives_landmark().any():
                gone, only_adds = _NO_ROWS, True
        deleted: list[int] = []
        for item in deletions:
            if item.kind in (TWO_WAY, ONE_WAY):
                deleted += self.claims.on(item.kind, item.start, item.end)
            elif comparison.rows[item.number] != NONE:
                deleted.append(comparison.rows[item.number])
        if deleted:
            gone = np.union1d(gone, _without(np.array(deleted), given_again))
        return _Difference(comparison, news, gone, only_adds)

    def _replaces_map(self, report: Report, difference: _Difference) -> bool:
        comparison, _, gone, only_adds = difference
        size, landmarks = len(self._graph), 0
        drawn, moved = comparison.where(DRAWN), comparison.where(MOVED)
        if len(gone) or (len(drawn) and not only_adds):
            claims = self.claims.table.rows[gone]
            landmarks = count_true(claims["slot"] != NONE)
            lines = np.concatenate((gone[claims["kind"] == LINE], comparison.rows[drawn]))
            segments = max(len(self.lines.rows_of(lines)) - len(report.segments), 0)
            routes = segments + count_true(claims["kind"] > LINE)
            if removes_most(landmarks, routes, size, self._graph.route_count + self.waiting_routes):
                return True
        if 2 * (landmarks + len(moved)) <= size:
            return False
        slots = self.claims.table.rows["slot"][comparison.rows[moved]]
        return is_another_map(self._graph.arrays.position[slots], report.positions[moved])

    def _take_back(self, rows: Array) -> bool:
        """Returns whether a landmark left the map."""
        claims = self.claims.table.rows[rows]
        self.lines.erase(self.lines.rows_of(rows[claims["kind"] == LINE]))
        self.claims.remove(rows)
        for _, kind, start, end, *_ in claims[~np.isnan(claims["cost"])].tolist():
            self._live.add_route(start, end, kind == ONE_WAY)  # Others give it without its cost.
        self._owners.change(lost=arcs_of_claims(claims))

        landmarks = claims[claims["slot"] != NONE]
        others = self.claims.between(landmarks["start"].repeat(2).reshape(-1, 2))
        slots = np.setdiff1d(landmarks["slot"], others["slot"]).astype(np.int64)
        for landmark in self.landmarks.ids[slots].tolist():
            self._live.remove_landmark(landmark)
        if self.landmarks.is_used and len(slots):
            self.landmarks.remove(slots)
            self.lines.follow_departures(self.landmarks.ids[slots])
        return len(slots) > 0

    def _move(self, report: Report, comparison: Comparison) -> Array:
        numbers = comparison.where(MOVED)
        if len(numbers) == 0:
            return numbers
        slots = self.claims.table.rows["slot"][comparison.rows[numbers]].astype(np.int64)
        self._live.move_landmarks(slots, report.positions[numbers])
        return slots

    def _add_landmarks(
        self, report: Report, comparison: Comparison, news: list[_Item]
    ) -> tuple[list[int], list[Array]]:
        """Returns their slots, and the segments of the lines whose ids they took."""
        arrived, replaced, contested = [], [], []
        for number, source, kind, verdict, landmark, _ in news:
            if kind != LANDMARK or verdict == GONE:
                continue
            is_new = landmark not in self._graph
            slot: int | None = NONE
            if self.claims.refused and comparison.rows[number] != NONE:
                self.claims.remove(comparison.rows[number : number + 1])
            if verdict == GIVEN:
                slot = self._slot_for(landmark, report.positions[number].tolist(), source)
            if slot is None:
                comparison.rows[number] = NONE
                continue
            if slot != NONE or self.claims.refused < _MOST_REFUSALS_KEPT + len(self._graph):
                claim = Claim(source, LANDMARK, landmark, landmark, slot)
                comparison.rows[number] = self.claims.add(claim)
            if self.claims.refused:
                contested.append(landmark)
            if slot != NONE and is_new:
                arrived.append(slot)
            if slot != NONE and self.landmarks.is_used:
                for row in self.claims.on(LINE, landmark, landmark, source):
                    replaced.append(self.lines.erase(self.lines.rows_of(np.array([row]))))
                    self.claims.remove(np.array([row]))
        for landmark in contested:
            self._drop_false_routes(landmark)
        return arrived, replaced

    def _slot_for(self, landmark: int, position: list[float], source: int) -> int | None:
        """NONE if it is refused, and None if it only repeats one of map_file."""
        if landmark in self._graph:
            is_same_spot = tuple(position) == self._graph.position(landmark)
            if reason := conflict(self.claims, landmark, source, is_same_spot):
                self._refuse(reason)
                return NONE
            owners = self.claims.on(LANDMARK, landmark, landmark).values()
            is_fixed = any(each.source == MAP_FILE for each in owners)
            return None if is_fixed else self._graph.slots[landmark]
        try:
            self._live.add_landmark(landmark, position)
        except MapError as error:
            self._refuse(str(error))
            return NONE
        self.landmarks.name(self._graph.slots[landmark], landmark)
        return self._graph.slots[landmark]

    def _drop_false_routes(self, landmark: int) -> None:
        """Those that came before their own landmark was refused."""
        if landmark not in self._graph or len(self.claims.on(LANDMARK, landmark, landmark)) < 2:
            return
        slot, false = self._graph.slots[landmark], []
        for route in self._graph.routes_at(slot):
            ends = self._graph.arrays.arc_end[2 * route : 2 * route + 2].tolist()
            low, high = sorted(cast(int, self._graph.ids[end]) for end in ends)
            for subject in ((TWO_WAY, low, high), (ONE_WAY, low, high), (ONE_WAY, high, low)):
                for row, claim in self.claims.on(*subject).items():
                    if self._is_false(claim, ()):
                        false.append(row)
        if false:
            self._take_back(np.array(false))

    def _add_routes(self, comparison: Comparison, news: list[_Item]) -> None:
        in_message = set(comparison.rows.tolist()) if self.claims.refused else ()
        for _, source, kind, verdict, start, end in news:
            if kind not in (TWO_WAY, ONE_WAY) or verdict != GIVEN:
                continue
            claim = Claim(source, kind, start, end)
            if self.claims.refused and self._is_false(claim, in_message):
                continue
            if self.waiting_routes >= limits.MAX_WAITING_ROUTES and not (
                start in self._graph and end in self._graph
            ):
                self._refuse_waiting()
                continue
            self.claims.add(claim)
            self._owners.open(start, end, kind == ONE_WAY)

    def _is_false(self, route: Claim, in_message: set[int] | tuple[()]) -> bool:
        for end in (route.start, route.end):
            if means_another(self.claims, end, route.source, in_message):
                topic, namespace = self.claims.names[route.source]
                self._refuse(
                    f"the route {route.start} {route.end} in namespace {namespace!r} on {topic}: "
                    f"its landmark {end} was refused, and another has that id"
                )
                return True
        return False

    def _draw(
        self,
        report: Report,
        comparison: Comparison,
        news: list[_Item],
        only_adds: bool,
        replaced: list[Array],
    ) -> Array:
        """Returns the ids that the lines mean, for the ties. What they lose goes to `replaced`."""
        new_lines = [item for item in news if item.kind == LINE and item.verdict == GIVEN]
        numbers = comparison.where(DRAWN)
        if not (new_lines or len(numbers)):
            return _NO_ROWS
        lines = np.full(len(report.items), NONE)  # By item.
        lines[numbers] = comparison.rows[numbers]
        if replaced:  # A landmark of this report has taken the id of one of its lines.
            former = self.claims.table.rows[lines[numbers]]
            is_lost = (former["kind"] != LINE) | (former["start"] != report.items["start"][numbers])
            lines[numbers[is_lost]] = NONE
        for number, source, _, _, marker, _ in new_lines:
            rivals = self.claims.on(LANDMARK, marker, marker).values()
            if any(each.source == source and each.slot != NONE for each in rivals):
                self._refuse(
                    f"line {marker} in namespace {self.claims.names[source][1]!r}: a landmark has "
                    "that id; give lines a namespace of their own"
                )
            else:
                lines[number] = self.claims.add(Claim(source, LINE, marker, marker))

        owners = lines[report.segments["item"]]
        kept = slice(None) if (owners != NONE).all() else owners != NONE
        segments = owners[kept], report.segments["one_way"][kept], report.points[kept]
        drawing = self.lines.compare(lines[lines != NONE], *segments)
        waits = is_waiting(drawing.added)
        if self.waiting_routes + count_true(waits) > limits.MAX_WAITING_ROUTES and any(waits):
            refused = np.unique(drawing.added["line"][waits])
            for _ in refused:
                self._refuse_waiting()
            drawing = drawing._replace(
                added=drawing.added[~np.isin(drawing.added["line"], refused)],
                erased=_without(drawing.erased, self.lines.rows_of(refused.astype(np.int64))),
            )
        replaced.append(self.lines.draw(drawing, only_adds))
        if not self._ties.is_needed:
            return _NO_ROWS
        both = drawing.added, self.lines.table.rows.take(drawing.kept[: 0 if only_adds else None])
        return np.concatenate([each["ends"][each["distances"] < np.inf] for each in both])

    def _refuse_waiting(self) -> None:
        self._refuse(f"at most {limits.MAX_WAITING_ROUTES:,} routes may wait for their ends")

    def _given_between(self, pairs: Array) -> Array:
        claims, segments = self.claims.between(pairs), self.lines.bound_to(pairs[:, 0])
        return np.concatenate((arcs_of_claims(claims), arcs_of_segments(segments)))


def _without(rows: Array, others: Array) -> Array:
    return rows[~np.isin(rows, others)]
