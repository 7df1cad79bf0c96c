"""Where to drop places, when the robot is back at one, and which of them to join.

The robot is always at one place, from which a straight, free way leads to it. When that way would
end, it goes over to another place that it can join to this one, or it drops a new one. So an
unbroken drive gives a connected map, and every route is a way that was driven or seen.
"""

import math
from collections.abc import Callable

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.extraction.free_space import FreeSpace
from map_clustering_ros.extraction.geometry import Pose, between
from map_clustering_ros.extraction.pairing import TOLERANCE, Moment
from map_clustering_ros.extraction.place_ids import PlaceIds
from map_clustering_ros.extraction.recorded_places import RecordedPlaces
from map_clustering_ros.extraction.scans import View
from map_clustering_ros.extraction.settings import RecorderSettings

_CORRECTION = 0.5  # Metres that a localizer may shift the pose at once.
_SCAN_WAIT = 1.0  # Seconds.

# In spacings.
_STEP = 0.05  # The robot is followed in steps of one to two times this.
_DETOUR = 2.1  # Two places with a way between them in this range need no new place to join them.
_UNSCANNED = 3  # The drive without a scan that earns a warning.


class Recorder:
    def __init__(
        self, settings: RecorderSettings, ids: PlaceIds, warn: Callable[[str, str], None]
    ) -> None:
        """`warn` gets a kind of trouble, and a message about it."""
        self.settings, self._warn = settings, warn
        self.places = RecordedPlaces(ids, settings.rules()["sight_range"].high * settings.spacing)
        self.has_laser = False
        self.place: int | None = None
        self._pose: Pose | None = None
        self._waiting_since: float | None = None
        self._unscanned = 0.0
        self._start_at((0.0, 0.0, 0.0))

    def record(self, moment: Moment) -> None:
        pose, previous, self._pose = moment.pose, self._pose, moment.pose
        if previous and (jump := self._jump(previous, pose)):
            self._warn("jump", f"{jump}: no route is recorded across that")
            previous = None
        if previous is None or self.place not in self.places.position_of:
            self._start_at(pose.position)
        has_new_view = self._look(moment)
        if self._hits_wall(pose.position):
            self._warn(
                "wall",
                "the pose went through a wall, so no route is recorded there; if the robot did "
                "drive that way, check laser_pose and robot_radius",
            )
            self._start_at(pose.position)
            has_new_view = self._look(moment)
        if self.place is None:
            self.place = next(iter(self._places_in_reach(pose.position)), None)
        if self.place is None:
            if not has_new_view and self._should_wait_for_scan(pose):
                return
            self._drop(pose.position)
        self._waiting_since = None
        self._drive_to(pose.position)
        if has_new_view:
            self._join_by_sight()

    def follow_map(self, ids: Array, positions: Array) -> None:
        """Take in the clustering node's map.

        If it comes late, or another robot is near, the way just driven may hold a second set of
        places. Each is joined to the place that it would have been, if no wall can lie between.
        """
        places, known = self.places, set(self.places.position_of)
        unseen = sorted(places.unconfirmed)
        is_first = len(unseen) == len(known)
        places.follow_map(ids, positions)
        for place in unseen:
            here = places.position_of[place]
            for twin in self._near(here):
                if twin not in known and self._space.is_swept(here, places.position_of[twin]):
                    places.join(place, twin)
                    if is_first:
                        self._warn("late map", "the map came late, so some places are on it twice")
                    break

    @property
    def _has_sight(self) -> bool:
        return self.has_laser or self.settings.require_scan

    def _start_at(self, position: Position) -> None:
        self.place, self._position = None, position
        self._space = FreeSpace(position, self.settings.spacing, self.settings.robot_radius)

    def _jump(self, previous: Pose, pose: Pose) -> str | None:
        distance, time = math.dist(previous.position, pose.position), pose.stamp - previous.stamp
        if time < 0:
            return f"time went back by {-time:.1f} s"
        if distance > self.settings.max_step:
            return f"the pose jumped by {distance:.2f} m, which is more than max_step"
        if time > 0 and distance > _CORRECTION + self.settings.max_speed * time:
            return f"the pose jumped by {distance:.2f} m in {time:.2f} s, faster than max_speed"
        return None

    def _look(self, moment: Moment) -> bool:
        if moment.scan is None or moment.scan_pose is None:
            return False
        self.has_laser, self._unscanned = True, 0.0
        mount, radius = self.settings.laser_pose, self.settings.robot_radius
        return self._space.add_view(View(moment.scan, moment.scan_pose, mount, radius))

    def _should_wait_for_scan(self, pose: Pose) -> bool:
        """Most poses have no scan. The next one may show that a near place is in reach."""
        if self._waiting_since is None:
            self._waiting_since = pose.stamp
        is_early = 0 <= pose.stamp - self._waiting_since < _SCAN_WAIT
        return self._has_sight and is_early and bool(self._near(pose.position))

    def _hits_wall(self, position: Position) -> bool:
        has_room_for_wall = math.dist(self._position, position) > self.settings.robot_radius
        return has_room_for_wall and self._space.is_walled(self._position, position)

    def _drive_to(self, end: Position) -> None:
        start, spacing = self._position, self.settings.spacing
        steps = int(math.dist(start, end) / (_STEP * spacing))
        for step in range(1, steps + 1):
            self._step_to(between(start, end, step / steps))
        self._unscanned += math.dist(start, self._position)
        if self._has_sight and self._unscanned > _UNSCANNED * spacing:
            self._warn(
                "no scan",
                f"no scan has been stamped within {TOLERANCE} s of a pose for "
                f"{self._unscanned:.0f} m, so only the way driven is recorded",
            )

    def _step_to(self, position: Position) -> None:
        self._space.drive_to(position)
        if not self._find_place(position):
            is_round_corner = not self._stays_in_reach(position)
            self._drop(self._position if is_round_corner else position)
            if is_round_corner:
                self._find_place(position)
        self._position = position

    def _find_place(self, position: Position) -> bool:
        """Stay at the current place or go over to a nearer one. False if none will do."""
        assert self.place is not None
        here, spacing = self.places.position_of[self.place], self.settings.spacing
        is_near = math.dist(here, position) < 0.999 * spacing  # Rounding must not cost a step.
        can_stay = is_near and self._stays_in_reach(position)
        for place in self._near(position):
            if place == self.place:
                if can_stay:
                    break
            elif self._is_open(self.places.position_of[place], position) and self._go_over(place):
                return True
        return can_stay

    def _go_over(self, place: int) -> bool:
        assert self.place is not None
        position_of, neighbours = self.places.position_of, self.places.neighbours
        if place not in neighbours[self.place]:
            if self._is_open(position_of[self.place], position_of[place]):
                self.places.join(self.place, place)
            elif not self.places.are_linked(self.place, place, _DETOUR * self.settings.spacing):
                return False
        self.place = place
        return True

    def _drop(self, position: Position) -> None:
        previous, self.place = self.place, self.places.add(position)
        if previous is not None:
            self.places.join(previous, self.place)

    def _join_by_sight(self) -> None:
        assert self.place is not None
        here = self.places.position_of[self.place]
        for place in self.places.near(here, self.settings.sight_range * self.settings.spacing):
            is_new = place != self.place and place not in self.places.neighbours[self.place]
            if is_new and self._space.is_free(here, self.places.position_of[place]):
                self.places.join(self.place, place)

    def _near(self, position: Position) -> list[int]:
        return self.places.near(position, self.settings.spacing)

    def _places_in_reach(self, position: Position) -> list[int]:
        position_of = self.places.position_of
        return [each for each in self._near(position) if self._is_open(position_of[each], position)]

    def _is_open(self, start: Position, end: Position) -> bool:
        return (self._space.is_free if self._has_sight else self._space.is_swept)(start, end)

    def _stays_in_reach(self, position: Position) -> bool:
        """Whether a route from the current place to this position would cut no corner."""
        assert self.place is not None
        return self._is_open(self.places.position_of[self.place], position)
