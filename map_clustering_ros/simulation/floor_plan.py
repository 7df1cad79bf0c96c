"""A building drawn in text: its walls, its rooms and where the robot starts."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from shapely import geometry

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.formats.files import reading

Cell: TypeAlias = tuple[int, int]  # East and north of the lower left corner.
Point: TypeAlias = tuple[float, float]

CELL_SIZE = 0.75  # Metres.
WALL_THICKNESS = 0.15
MAX_SIDE = 200  # Cells.
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))

_WALL, _FLOOR, _START, _COMMENT = "#", ".", "R", ";"


@dataclass(frozen=True)
class FloorPlan:
    wall_cells: frozenset[Cell]
    floor: frozenset[Cell]  # What the robot can reach.
    start: Cell

    @cached_property
    def walls(self) -> list[tuple[Point, Point]]:
        """Centre lines. A wall runs through the middle of its cells; a pillar has no length."""
        walls, joined = [], set[Cell]()
        for east, north in ((1, 0), (0, 1), (1, 1), (1, -1)):
            for first in sorted(self.wall_cells):
                if self._joins((first[0] - east, first[1] - north), east, north):
                    continue
                run = [first]
                while self._joins(run[-1], east, north):
                    run.append((run[-1][0] + east, run[-1][1] + north))
                if len(run) > 1:
                    walls.append((centre_of(first), centre_of(run[-1])))
                    joined.update(run)
        return walls + [(centre_of(cell),) * 2 for cell in sorted(self.wall_cells - joined)]

    def wall_shapes(self) -> list[Any]:
        """The walls from above, as polygons."""
        lines = (
            geometry.LineString([a, b]) if a != b else geometry.Point(a) for a, b in self.walls
        )
        square = geometry.CAP_STYLE.square
        return [line.buffer(WALL_THICKNESS / 2, cap_style=square) for line in lines]

    @cached_property
    def rooms(self) -> list[frozenset[Cell]]:
        """Open floor, and the corridors: stretches of three cells or more between walls."""
        narrow = {cell for cell in self.floor if self._is_narrow(cell)}
        corridors = [part for part in _parts(narrow) if len(part) >= 3]
        return [*_parts(set(self.floor) - narrow), *corridors]

    def _joins(self, cell: Cell, east: int, north: int) -> bool:
        x, y = cell
        is_corner = east and north and self.wall_cells & {(x + east, y), (x, y + north)}
        return not is_corner and {cell, (x + east, y + north)} <= self.wall_cells

    def _is_narrow(self, cell: Cell) -> bool:
        """Whether it is in no square of four floor cells."""
        x, y = cell
        squares = ({(x + i, y), (x, y + j), (x + i, y + j)} for i in (-1, 1) for j in (-1, 1))
        return not any(square <= self.floor for square in squares)


def centre_of(cell: Cell) -> Point:
    return cell[0] * CELL_SIZE, cell[1] * CELL_SIZE


def cell_at(point: Sequence[float]) -> Cell:
    return round(point[0] / CELL_SIZE), round(point[1] / CELL_SIZE)


def read_floor_plan(path: str | os.PathLike[str]) -> FloorPlan:
    with reading(path) as file:
        return parse_floor_plan(file.read_text(encoding="utf-8-sig"))


def parse_floor_plan(text: str) -> FloorPlan:
    lines = [line.partition(_COMMENT)[0].rstrip() for line in text.splitlines()]
    drawn = [number for number, line in enumerate(lines, 1) if line]
    if not drawn:
        raise MapError(f"the floor plan is empty: draw walls with {_WALL!r} around an {_START!r}")
    indent = min(len(line) - len(line.lstrip(" ")) for line in lines if line)
    if max(len(drawn), max(map(len, lines)) - indent) > MAX_SIDE:
        raise MapError(f"a floor plan has at most {MAX_SIDE} lines of {MAX_SIDE} characters")
    marks = {
        (x, len(drawn) - 1 - row): mark
        for row, number in enumerate(drawn)
        for x, mark in enumerate(lines[number - 1][indent:])
    }

    def error_at(cell: Cell, cause: str) -> MapError:
        return MapError(f"line {drawn[-1 - cell[1]]}, column {cell[0] + indent + 1}: {cause}")

    for cell, mark in marks.items():
        if mark not in (_WALL, _FLOOR, _START, " "):
            key = f"{_WALL!r} for wall, {_FLOOR!r} or a blank for floor, {_START!r} for the robot"
            raise error_at(cell, f"{mark!r} means nothing here; use {key}, {_COMMENT!r} to comment")
    starts = [cell for cell, mark in marks.items() if mark == _START]
    if not starts:
        raise MapError(f"mark where the robot starts with an {_START!r}")
    if len(starts) > 1:
        raise error_at(starts[1], f"a second {_START!r}, but there is one robot")
    floor = set()
    for cell in _flood(starts[0], lambda cell: marks.get(cell, _WALL) != _WALL):
        if not all(neighbour in marks for neighbour in _neighbours(cell)):
            raise error_at(cell, f"the floor is open to the outside; close it with {_WALL!r}")
        floor.add(cell)
    for cell, mark in marks.items():
        if mark == _FLOOR and cell not in floor:
            raise error_at(cell, "the robot cannot get to this floor; leave a door in its wall")
    walls = frozenset(cell for cell, mark in marks.items() if mark == _WALL)
    return FloorPlan(walls, frozenset(floor), starts[0])


def _neighbours(cell: Cell) -> list[Cell]:
    return [(cell[0] + east, cell[1] + north) for east, north in HEADINGS]


def _flood(start: Cell, is_open: Callable[[Cell], bool]) -> Iterator[Cell]:
    queue, found = [start], {start}
    for cell in queue:
        yield cell
        fresh = [each for each in _neighbours(cell) if each not in found and is_open(each)]
        found.update(fresh)
        queue += fresh


def _parts(cells: set[Cell]) -> Iterator[frozenset[Cell]]:
    left = set(cells)
    while left:
        part = frozenset(_flood(min(left), cells.__contains__))
        left -= part
        yield part
