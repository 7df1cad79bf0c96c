"""Pose graphs in the text format of g2o: vertices are landmarks, and edges two-way routes."""

import reprlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeVar

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId, checked_positions
from map_clustering_ros.formats.poses import WORLD, chained, motions

SE2, SE3, EULER = "x y yaw", "x y z qx qy qz qw", "x y z roll pitch yaw"
# The words that follow each tag, as far as they matter. An edge without them only joins its ends.
TAGS = {
    f"pose {SE2}": "VERTEX_SE2 VERTEX2 ONLINE_VERTEX_SE2 TUTORIAL_VERTEX_SE2",
    f"pose {SE3}": "VERTEX_SE3:QUAT VERTEX_SE3:EXPMAP VERTEX_CAM ONLINE_VERTEX_SE3:QUAT",
    f"pose {EULER}": "VERTEX3 VERTEX_SE3",
    "point x y": "VERTEX_XY VERTEX_POINT_XY TUTORIAL_VERTEX_POINT_XY",
    "point x y z": "VERTEX_TRACKXYZ VERTEX_XYZ VERTEX_POINTXYZ",
    f"pose pose {SE2}": "EDGE_SE2 EDGE2 ODOMETRY ONLINE_EDGE_SE2 TUTORIAL_EDGE_SE2",
    f"pose pose {SE3}": "EDGE_SE3:QUAT ONLINE_EDGE_SE3:QUAT",
    f"pose pose {EULER}": "EDGE3 EDGE_SE3",
    "pose pose": "EDGE_SE2_OFFSET EDGE_SE2_CALIB EDGE_SE2_ODOM_DIFFERENTIAL_CALIB EDGE_SE3_OFFSET "
    "EDGE_SE3:EXPMAP EDGE_CAM EDGE_SCALE EDGE_V_V_GICP EDGE_SE2_SWITCHABLE EDGE_SE3_SWITCHABLE",
    "pose point x y": "EDGE_SE2_XY LANDMARK",
    "pose point sensor x y z": "EDGE_SE3_TRACKXYZ",
    "pose point": "EDGE_BEARING_SE2_XY EDGE_SE2_POINTXY_OFFSET EDGE_SE2_XY_CALIB BR "
    "EDGE_PROJECT_DEPTH EDGE_PROJECT_DISPARITY EDGE_SE3_XYZ TUTORIAL_EDGE_SE2_POINT_XY",
    "point pose": "EDGE_PROJECT_P2MC EDGE_PROJECT_P2SC EDGE_PROJECT_XYZ2UV:EXPMAP "
    "EDGE_PROJECT_XYZ2UVU:EXPMAP EDGE_SE3_PROJECT_XYZ:EXPMAP EDGE_STEREO_SE3_PROJECT_XYZ:EXPMAP",
    "point point": "EDGE_POINTXY EDGE_POINTXYZ",
    f"sensor {SE3}": "PARAMS_SE3OFFSET",
}
FIELDS = {tag: fields.split() for fields, tags in TAGS.items() for tag in tags.split()}
MOST_WORDS = 1 + max(map(len, FIELDS.values()))
POSITION = ("x", "y", "z")

Value = TypeVar("Value")


class Lines:
    """All the lines with one tag."""

    def __init__(self, fields: list[str]) -> None:
        self.fields = fields
        self.kinds = [field for field in fields if field in ("pose", "point")]  # Of its vertices.
        self.numbers: list[int] = []  # Of the lines in the file.
        self.words: list[str] = []  # A word for each field, line after line.
        self.rows = np.empty((0, len(self.kinds)), int)  # Of each line's vertices, on the map.

    def values(self, name: str) -> Array:
        """The numbers in a field, which are 0 if the tag lacks it."""
        if name not in self.fields:
            return np.zeros(len(self.numbers))
        field = self.fields.index(name)
        values = np.array(self.column(field, float, "a number"))
        for line in np.flatnonzero(~np.isfinite(values))[:1]:
            raise self._unexpected(line, field, "a finite number")
        return values

    def positions(self) -> Array:
        return np.column_stack([self.values(name) for name in POSITION])

    def motions(self) -> Array:
        return motions({name: self.values(name) for name in self.fields[self.fields.index("x") :]})

    def error(self, line: int, cause: str) -> MapError:
        return MapError(f"line {self.numbers[line]}: {cause}")

    def column(self, field: int, convert: Callable[[str], Value], wanted: str) -> list[Value]:
        values: list[Value] = []
        try:
            values += map(convert, self.words[field :: len(self.fields)])
        except ValueError:  # The list then holds the values above the bad one.
            raise self._unexpected(len(values), field, wanted) from None
        return values

    def _unexpected(self, line: int, field: int, wanted: str) -> MapError:
        word = self.words[line * len(self.fields) + field]
        return self.error(line, f"expected {wanted}, not {reprlib.repr(word)}")


def read(path: Path) -> MapGraph:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        groups = _groups(file)
    vertices, edges = ([each for each in groups if len(each.kinds) == n] for n in (1, 2))
    if not vertices and not edges:
        raise MapError("no line is a vertex or an edge of g2o, such as VERTEX_SE2, in UTF-8 text")
    ids = _assign_rows(vertices + edges)
    positions = _given_positions(vertices, ids)
    if np.isnan(positions[:, 0]).any():
        _place_by_edges(groups, ids, positions)
    ends = np.concatenate([np.empty((0, 2), int), *(group.rows for group in edges)])
    return MapGraph.from_arrays(ids, checked_positions(ids, positions), ends)


def _groups(lines: Iterable[str]) -> list[Lines]:
    groups: dict[str, Lines] = {}
    for number, line in enumerate(lines, 1):
        words = line.split(None, MOST_WORDS)  # The rest is an information matrix or a scan.
        if not words or (tag := words[0]) not in FIELDS:
            continue
        if tag not in groups:
            groups[tag] = Lines(FIELDS[tag])
        group = groups[tag]
        end = 1 + len(group.fields)
        if len(words) < end:
            raise MapError(f"line {number}: {tag} needs {' '.join(group.fields)}")
        group.numbers.append(number)
        group.words += words[1:end]
    return list(groups.values())


def _integer(word: str) -> int:
    return int(word.strip("\"'").removesuffix(".0"))


def _assign_rows(groups: list[Lines]) -> list[LandmarkId]:
    """Give a row to each vertex that any line names, by rising id, and return the landmark ids."""
    named: dict[str, set[int]] = {"pose": set(), "point": set()}
    columns: dict[Lines, list[tuple[str, list[int]]]] = {group: [] for group in groups}
    integer = cache(_integer)  # Each vertex is named on several lines.
    for group in groups:
        for field, kind in enumerate(group.kinds):
            ids = group.column(field, integer, "an integer id")
            columns[group].append((kind, ids))
            named[kind].update(ids)
    if named["pose"] & named["point"]:
        # GTSAM counts poses and points each from 0, and calls the points l0, l1 and so on.
        poses, points = sorted(named["pose"]), sorted(named["point"])
    else:
        poses, points = sorted(named["pose"] | named["point"]), []
    rows = {"pose": dict(zip(poses, count()))}
    rows["point"] = dict(zip(points, count(len(poses)))) or rows["pose"]
    for group in groups:
        group.rows = np.array([list(map(rows[kind].get, ids)) for kind, ids in columns[group]]).T
    return [*poses, *(f"l{point}" for point in points)]


def _given_positions(vertices: list[Lines], ids: Sequence[LandmarkId]) -> Array:
    """The position of each row, or NaN if its vertex has no line."""
    positions = np.full((len(ids), 3), np.nan)
    given = [(group, group.rows[:, 0], group.positions()) for group in vertices]
    for _, rows, values in given:
        positions[rows] = values
    for group, rows, values in given:
        for line in np.flatnonzero((positions[rows] != values).any(axis=1))[:1]:
            cause = f"vertex {ids[rows[line]]} is listed twice, at different positions"
            raise group.error(line, cause)
    return positions


def _place_by_edges(groups: list[Lines], ids: Sequence[LandmarkId], positions: Array) -> None:
    """Fill in the positions of vertices that have no line of their own."""
    measured = [group for group in groups if "x" in group.fields]
    ends, steps = [np.empty((0, 2), int)], [np.empty((0, 4, 4))]
    for group in measured:
        if set(group.kinds) == {"pose"}:
            rows = group.rows + 1
            ends.append(rows if len(group.kinds) == 2 else np.insert(rows, 0, WORLD, axis=1))
            steps.append(group.motions())
    poses = chained(len(positions), np.concatenate(ends), np.concatenate(steps))[1:]

    found = np.full_like(positions, np.nan)
    for group in measured:
        if len(group.kinds) == 2:
            start, end = group.rows.T
            found[start], found[end] = poses[start, :3, 3], poses[end, :3, 3]
    for group in measured:
        if group.kinds == ["pose", "point"]:
            points, firsts = np.unique(group.rows[:, 1], return_index=True)
            seen = poses[group.rows[:, 0]] @ _mounts(group, measured) @ group.motions()
            found[points] = seen[firsts, :3, 3]
    np.copyto(positions, found, where=np.isnan(positions))

    for group in groups:
        if len(group.kinds) == 2:
            for line, side in np.argwhere(np.isnan(positions[group.rows, 0]))[:1]:
                vertex = ids[group.rows[line, side]]
                cause = f"vertex {vertex} has no VERTEX line, and no edge tells where it is"
                raise group.error(line, cause)


def _mounts(sightings: Lines, groups: list[Lines]) -> Array:
    """Where on the robot each sighting's sensor sits."""
    mounts = np.tile(np.eye(4), (len(sightings.numbers), 1, 1))
    for group in groups:
        if not group.kinds and "sensor" in sightings.fields:
            sensors = sightings.values("sensor")
            for sensor, mount in zip(group.values("sensor"), group.motions(), strict=True):
                mounts[sensors == sensor] = mount
    return mounts
