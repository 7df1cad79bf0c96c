"""Routes that are given by position: each point of a line is bound to a landmark."""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.graph.buckets import Buckets, first_equal
from map_clustering_ros.core.graph.spatial_hash import SpatialHash
from map_clustering_ros.formats.state_tables import NO_SEGMENT, arcs_of_segments
from map_clustering_ros.live_map.landmark_index import LandmarkIndex
from map_clustering_ros.live_map.paged_table import PagedTable
from map_clustering_ros.live_map.route_owners import RouteOwners


class Drawing(NamedTuple):
    """How some lines differ from what they were."""

    lines: Array
    added: Array  # Segments.
    kept: Array  # Rows.
    erased: Array  # Rows.
    has_missed: bool  # Whether a point of `added` has no landmark within reach.


class LineSnapping:
    """The segments of all lines. The two ends of row `r` are numbered `2r` and `2r + 1`."""

    def __init__(
        self, saved: Array, landmarks: LandmarkIndex, owners: RouteOwners, reach: float
    ) -> None:
        self.table, self._landmarks, self._owners = PagedTable(saved, NO_SEGMENT), landmarks, owners
        self._by_line, self._by_landmark = Buckets(), Buckets()
        self._reach = reach
        self._inexact: SpatialHash | None = None  # The ends that a nearer landmark would take.
        # The lines whose points all found a landmark, since one last moved or left.
        self._settled: set[int] = set()
        self.waiting = _count_waiting(saved)  # Segments with a point that no landmark was near.
        self.has_unbound = False  # Whether a landmark has lost an end, since this was last reset.
        self.table.release(np.flatnonzero(saved["line"] == NONE))
        rows = np.flatnonzero(saved["line"] != NONE)
        self._file(rows, saved[rows])

    def rows_of(self, lines: Array) -> Array:
        return self._by_line.find(lines)

    def bound_to(self, landmarks: Array) -> Array:
        """The segments with an end on one of these ids."""
        return self.table.rows[self._by_landmark.find(np.unique(landmarks).astype(np.int64)) // 2]

    def unmatched_points(self, most: int) -> Array:
        segments = self.table.used()
        is_unmatched = np.isnan(segments["distances"]) & (segments["line"] != NONE)[:, None]
        return segments["points"][is_unmatched][:most]

    def compare(self, lines: Array, owners: Array, one_way: Array, points: Array) -> Drawing:
        """Compare `lines` with their new segments, of which each has its line in `owners`."""
        rows, points = self.rows_of(lines), points + 0.0  # No -0.
        former = self.table.rows.take(rows)
        keys = np.empty((len(rows) + len(owners), 7), np.int64)
        for part, (line, is_one_way, at) in (
            (keys[: len(rows)], (former["line"], former["one_way"], former["points"])),
            (keys[len(rows) :], (owners, one_way, points)),
        ):
            part[:, 0], part[:, 1:] = 2 * line + is_one_way, at.view(np.int64).reshape(-1, 6)
        is_used = np.zeros(len(keys), bool)
        is_used[first_equal(keys)[len(rows) :]] = True
        is_kept, new = is_used[: len(rows)], is_used[len(rows) :].nonzero()[0]
        added = NO_SEGMENT[None].repeat(len(new))
        added["line"], added["one_way"], added["points"] = owners[new], one_way[new], points[new]
        self._snap(added)
        if waits := _count_waiting(added) > 0:
            _inherit(added, former)
        return Drawing(lines, added, rows[is_kept], rows[~is_kept], waits)

    def draw(self, drawing: Drawing, only_adds: bool) -> Array:
        """Returns the segments that were erased."""
        lines, added, kept, erased, has_missed = drawing
        if only_adds:
            erased = erased[is_waiting(self.table.rows[erased])]
        elif not self._settled.issuperset(lines.tolist()):
            has_missed |= self._snap_again(kept)
        if only_adds or has_missed:
            self._settled.difference_update(lines.tolist())
        else:
            self._settled.update(lines.tolist())
        former = self.erase(erased)
        self._write(self.table.free_rows(len(added)), added)
        return former

    def erase(self, rows: Array) -> Array:
        former = self.table.rows.take(rows)
        if len(rows):
            self._write(rows, NO_SEGMENT[None].repeat(len(rows)))
            self.table.release(rows)
        return former

    def follow_departures(self, landmarks: Array) -> None:
        """An end goes to the nearest landmark that is left, or else waits for its own."""
        self._settled.clear()
        ends = self._by_landmark.find(landmarks.astype(np.int64))
        rows, numbers = np.unique(ends // 2, return_inverse=True)
        segments = self.table.rows[rows]
        segments["distances"][numbers, ends % 2] = np.inf
        self._snap(segments, only_nearer=True)
        self._write(rows, segments)

    def follow_arrivals(self, positions: Array, has_moved: bool) -> None:
        """Offer landmarks that came or moved to the ends that have none as near."""
        if has_moved:
            self._settled.clear()
        if self._inexact:
            self._snap_again(np.unique(self._inexact.around(positions) // 2), only_nearer=True)

    def _snap_again(self, rows: Array, only_nearer: bool = False) -> bool:
        """Returns whether a point has no landmark within reach."""
        if len(rows) == 0:
            return False
        segments = self.table.rows.take(rows)
        differs, has_missed = self._snap(segments, only_nearer)
        self._write(rows[differs], segments[differs])
        return has_missed

    def _snap(self, segments: Array, only_nearer: bool = False) -> tuple[Array, bool]:
        """Bind the ends that have a landmark within reach.

        Returns which segments changed, and whether any end has none.
        """
        slots, distances = (e.reshape(-1, 2) for e in self._landmarks.nearest(segments["points"]))
        is_taken = slots != NONE
        has_missed = not is_taken.all()
        if only_nearer:
            is_taken &= ~(segments["distances"] <= distances)
        if is_taken.any():
            ids = self._landmarks.ids[slots]
            is_taken &= (segments["ends"] != ids) | (segments["distances"] != distances)
            np.copyto(segments["ends"], ids, where=is_taken)
            np.copyto(segments["distances"], distances, where=is_taken)
        return is_taken[:, 0] | is_taken[:, 1], has_missed

    def _write(self, rows: Array, segments: Array) -> None:
        if len(rows) == 0:
            return
        former = self.table.rows.take(rows)
        self._owners.change(arcs_of_segments(segments), arcs_of_segments(former))
        self.waiting += _count_waiting(segments) - _count_waiting(former)
        self.has_unbound |= bool((former["line"] != NONE).any())
        self.table.write(rows, segments)
        self._file(rows, segments)

    def _file(self, rows: Array, segments: Array) -> None:
        capacity, ends = len(self.table.rows), (2 * rows[:, None] + (0, 1)).ravel()
        is_used, distances = segments["line"] != NONE, segments["distances"].ravel()
        self._by_line.reserve(capacity)
        self._by_line.remove(rows)
        self._by_line.add(rows[is_used], segments["line"][is_used].astype(np.int64))

        is_bound = ~np.isnan(distances)
        self._by_landmark.reserve(2 * capacity)
        self._by_landmark.remove(ends)
        self._by_landmark.add(ends[is_bound], segments["ends"].ravel()[is_bound].astype(np.int64))

        is_inexact = (distances != 0) & is_used.repeat(2)
        if self._inexact or is_inexact.any():
            self._inexact = self._inexact or SpatialHash(self._reach)
            self._inexact.reserve(2 * capacity)
            self._inexact.remove(ends)
            self._inexact.add(ends[is_inexact], segments["points"].reshape(-1, 3)[is_inexact])


def is_waiting(segments: Array) -> Array:
    distances = segments["distances"]
    return np.isnan(distances[:, 0] + distances[:, 1]) & (segments["line"] != NONE)


def _count_waiting(segments: Array) -> int:
    return int(np.count_nonzero(is_waiting(segments)))


def _inherit(added: Array, former: Array) -> None:
    """A point that its line had before still means that landmark, though it has moved away."""
    both = np.concatenate((former, added))
    keys = both["points"].reshape(-1, 3).view(np.int64), both["line"].repeat(2)
    firsts = first_equal(np.column_stack(keys))[2 * len(former) :].reshape(-1, 2)
    is_unbound = np.isnan(added["distances"])
    for name in ("ends", "distances"):
        np.copyto(added[name], both[name].ravel()[firsts], where=is_unbound)
