"""A tour of every room of a floor plan, and the steering that follows it."""

import heapq
import math
from collections.abc import Container
from itertools import pairwise

from map_clustering_ros.simulation.floor_plan import (
    CELL_SIZE,
    HEADINGS,
    Cell,
    FloorPlan,
    Point,
    cell_at,
    centre_of,
)

_TURN_COST = 2  # In cells driven.
_ARRIVED = 0.2  # Metres from a cell's centre.
_LOOK_AHEAD = 0.7  # Metres.
_AIMED = 0.5  # Radians off course beyond which the robot turns on the spot.
_TURN_GAIN, _BRAKING_GAIN = 3.0, 2.0  # Per second.
_MAX_TURN_RATE = 2.0  # Radians a second.


def plan_tour(plan: FloorPlan) -> list[Cell]:
    """Neighbouring cells that sweep one room after another, in lanes two cells apart."""
    lanes_at = {cell: lanes for lanes in map(_lanes, plan.rooms) for cell in lanes}
    path, unswept = [plan.start], set(lanes_at) - {plan.start}
    while unswept:
        in_this_room = lanes_at.get(path[-1], set()) & unswept
        way = _way(plan, path, in_this_room or unswept)
        path += way
        unswept.difference_update(way)
    return path


def _lanes(room: frozenset[Cell]) -> set[Cell]:
    """Every other row along the room's longer side, and the nooks that those leave out."""
    columns, rows = ({cell[axis] for cell in room} for axis in (0, 1))
    axis, first = (1, min(rows)) if len(columns) >= len(rows) else (0, min(columns))
    lanes = {cell for cell in room if (cell[axis] - first) % 2 == 0}
    beside = {(x + east, y + north) for x, y in lanes for east, north in HEADINGS}
    return lanes | (room - beside)


def _way(plan: FloorPlan, path: list[Cell], goals: Container[Cell]) -> list[Cell]:
    """The cells after the path's end, up to the goal that takes least driving and turning."""
    x, y = path[-1]
    heading = (x - path[-2][0], y - path[-2][1]) if len(path) > 1 else HEADINGS[0]
    queue = [(0, path[-1], heading, (path[-1], heading))]
    came_from: dict[tuple[Cell, Cell], tuple[Cell, Cell]] = {}
    while True:
        cost, cell, heading, previous = heapq.heappop(queue)
        if (state := (cell, heading)) in came_from:
            continue
        came_from[state] = previous
        if cell in goals:
            break
        for east, north in HEADINGS:
            if (ahead := (cell[0] + east, cell[1] + north)) in plan.floor:
                turns = 1 - (east * heading[0] + north * heading[1])
                heapq.heappush(queue, (cost + 1 + _TURN_COST * turns, ahead, (east, north), state))
    way = []
    while came_from[state] != state:
        way.append(state[0])
        state = came_from[state]
    return way[::-1]


def _corners(path: list[Cell]) -> list[Cell]:
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(path)]
    turns = [cell for cell, (a, b) in zip(path[1:], pairwise(steps), strict=False) if a != b]
    return [path[0], *turns, path[-1]]


class Driver:
    """Steers from corner to corner, and finds its way back if it is taken off the tour."""

    def __init__(self, plan: FloorPlan) -> None:
        self._plan = plan
        self._corners = _corners(plan_tour(plan))[::-1]  # The last is where this leg began.
        self._length = self._length_left()
        self.progress = 0.0  # From 0 to 1, which it reaches at the end and no sooner.

    def steer(self, position: Point, yaw: float, speed: float) -> tuple[float, float]:
        """The forward speed and the rate of turn."""
        while len(self._corners) > 1:
            start, end = centre_of(self._corners[-1]), centre_of(self._corners[-2])
            if math.dist(position, end) > _ARRIVED:
                break
            self._corners.pop()
            self.progress = max(self.progress, 1 - self._length_left() / max(self._length, 1))
        else:
            self.progress = 1.0
            return 0.0, 0.0
        nearest = (_within(position[0], start[0], end[0]), _within(position[1], start[1], end[1]))
        if math.dist(position, nearest) > CELL_SIZE:
            self._return_from(position)
            return 0.0, 0.0
        share = _LOOK_AHEAD / max(math.dist(nearest, end), _LOOK_AHEAD)
        east, north = (nearest[i] + share * (end[i] - nearest[i]) - position[i] for i in (0, 1))
        error = math.remainder(math.atan2(north, east) - yaw, math.tau)
        forward = min(speed, _BRAKING_GAIN * math.dist(position, end))
        turn_rate = _within(_TURN_GAIN * error, -_MAX_TURN_RATE, _MAX_TURN_RATE)
        return forward * max(0.0, 1 - (error / _AIMED) ** 2), turn_rate

    def _return_from(self, position: Point) -> None:
        # Walls are thinner than their cells, so the robot may be in one of those.
        here = cell_at(position)
        if here not in self._plan.floor:
            here = min(self._plan.floor, key=lambda cell: math.dist(centre_of(cell), position))
        way = [here, *_way(self._plan, [here], {self._corners[-2]})]
        self._corners[-2:] = _corners(way)[::-1]

    def _length_left(self) -> float:
        return sum(math.dist(*leg) for leg in pairwise(self._corners))


def _within(value: float, first: float, second: float) -> float:
    return sorted((value, first, second))[1]
