"""A point on several landmarks is bound to the first, the leader, and the others are tied to it.

Joining each to each would cost the square of their number.
"""

from collections import Counter

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.formats.state_tables import SNAPPING, TIE, arcs_of_claims
from map_clustering_ros.live_map.claims import Claim, Claims
from map_clustering_ros.live_map.landmark_index import LandmarkIndex
from map_clustering_ros.live_map.line_snapping import LineSnapping
from map_clustering_ros.live_map.route_owners import RouteOwners


class Ties:
    def __init__(
        self, claims: Claims, landmarks: LandmarkIndex, lines: LineSnapping, owners: RouteOwners
    ) -> None:
        self._claims, self._landmarks, self._lines, self._owners = claims, landmarks, lines, owners
        rows = np.flatnonzero(claims.table.used()["kind"] == TIE).tolist()
        self._rows = {claims[row][2:4]: row for row in rows}  # By leader and follower.
        self._followers = Counter(leader for leader, _ in self._rows)

    @property
    def is_needed(self) -> bool:
        return bool(self._rows or self._landmarks.twins)

    def follow(self, new_twins: Array, drawn: Array, is_shaken: bool) -> None:
        """`drawn` has the ids that lines now mean. `is_shaken`: a landmark moved or lost an end."""
        if not self.is_needed:
            return
        leading = set(drawn.tolist())
        if not is_shaken and all(map(self._followers.get, leading)):
            leaders = self._landmarks.leaders(new_twins)
            unknown = [each for each in set(leaders.values()) if not self._followers[each]]
            self._tie(leaders, self._bound_among(unknown) | (+self._followers).keys())
            return
        leaders = self._landmarks.leaders(np.fromiter(self._landmarks.twins, np.int64))
        bound = self._bound_among([*leaders.values(), *self._followers])
        # Like an end, a tie outlasts a move. It goes once a line is drawn to the leader alone.
        self._untie(
            [
                (leader, follower)
                for leader, follower in self._rows
                if leader not in bound or (leader in leading and leaders.get(follower) != leader)
            ]
        )
        self._tie(leaders, bound)

    def _bound_among(self, landmarks: list[int]) -> set[int]:
        segments = self._lines.bound_to(np.array(landmarks, np.int64))
        return set(segments["ends"][~np.isnan(segments["distances"])].tolist())

    def _tie(self, leaders: dict[int, int], bound: set[int]) -> None:
        for follower, leader in leaders.items():
            if leader in bound and (leader, follower) not in self._rows:
                claim = Claim(SNAPPING, TIE, leader, follower)
                self._rows[leader, follower] = self._claims.add(claim)
                self._followers[leader] += 1
                self._owners.open(leader, follower, one_way=False)

    def _untie(self, ties: list[tuple[int, int]]) -> None:
        if ties:
            rows = np.array([self._rows.pop(tie) for tie in ties])
            self._followers -= Counter(leader for leader, _ in ties)
            self._owners.change(lost=arcs_of_claims(self._claims.table.rows[rows]))
            self._claims.remove(rows)
