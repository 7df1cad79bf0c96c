"""Pose graphs in the text format of g2o: vertices are landmarks, and edges two-way routes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId, checked_positions
from map_clustering_ros.formats.poses import WORLD, chained, motions
from map_clustering_ros.formats.words import Words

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
FIELDS = {tag.encode(): fields.split() for fields, tags in TAGS.items() for tag in tags.split()}
POSITION = ("x", "y", "z")


class Lines(NamedTuple):
    """All the lines with one tag."""

    words: Words
    tags: Array  # The first word of each.
    fields: list[str]
    kinds: list[str]  # Of the vertices that a line names: "pose" or "point".
    ids: Array  # (lines, kinds)

    def values(self, names: Sequence[str]) -> Array:
        columns = [1 + self.fields.index(name) for name in names if name in self.fields]
        return self.words.numbers(self.tags[:, None] + columns)

    def motions(self) -> Array:
        names = self.fields[self.fields.index("x") :]
        return motions(dict(zip(names, self.values(names).T, strict=True)))


def read(path: Path) -> MapGraph:
    groups = _groups(Words(path.read_bytes()))
    vertices, edges = ([each for each in groups if len(each.kinds) == n] for n in (1, 2))
    if not vertices and not edges:
        raise MapError("no line is a vertex or an edge of g2o, such as VERTEX_SE2, in UTF-8 text")
    index = _Index(vertices + edges)
    positions = np.full((len(index.ids), 3), np.nan)
    for group in vertices:
        rows, values = index.rows(group)[:, 0], group.values(POSITION)
        positions[rows, 2] = 0
        positions[rows, : values.shape[1]] = values
    if sum(len(group.tags) for group in vertices) > (~np.isnan(positions[:, 0])).sum():
        _refuse_contradictions(vertices, index, positions)
    if np.isnan(positions[:, 0]).any():
        _place_by_edges(groups, index, positions)
    ends = np.concatenate([np.empty((0, 2), int), *map(index.rows, edges)])
    return MapGraph.from_arrays(index.ids, checked_positions(index.ids, positions), ends)


def _groups(words: Words) -> list[Lines]:
    tags = words.texts(words.firsts)
    runs = np.concatenate((tags[:1], tags[1:][tags[1:] != tags[:-1]]))
    groups = []
    for tag in dict.fromkeys(runs.tolist()):
        if fields := FIELDS.get(tag):
            chosen = tags == tag
            firsts = words.firsts[chosen]
            for word in firsts[words.lengths[chosen] <= len(fields)][:1]:
                raise MapError(f"{words.line_of(word)}: {tag.decode()} needs {' '.join(fields)}")
            kinds = [field for field in fields if field in ("pose", "point")]
            ids = words.integers(firsts[:, None] + np.arange(1, 1 + len(kinds)))
            groups.append(Lines(words, firsts, fields, kinds, ids))
    return groups


class _Index:
    """A row for each vertex that any line names, by rising id."""

    def __init__(self, groups: list[Lines]) -> None:
        named = np.concatenate([group.ids.ravel() for group in groups])
        if named.dtype != object and named.max() < 4 * len(named):  # A table spares the sorting.
            is_used = np.bincount(named) > 0
            numbers, rows = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[named]
        else:
            numbers, rows = np.unique(named, return_inverse=True)
        self.ids: Sequence[LandmarkId] = numbers.tolist()
        if any("point" in group.kinds for group in groups):
            kinds = [np.tile(np.array(group.kinds) == "point", len(group.ids)) for group in groups]
            rows = self._with_points_apart(rows, np.concatenate(kinds))
        parts = np.split(rows, np.cumsum([group.ids.size for group in groups])[:-1])
        self._rows = {id(group): part for group, part in zip(groups, parts, strict=True)}

    def rows(self, group: Lines) -> Array:
        return self._rows[id(group)].reshape(group.ids.shape)

    def _with_points_apart(self, rows: Array, is_point: Array) -> Array:
        """GTSAM counts poses and points each from 0, and calls the points l0, l1 and so on."""
        if not np.isin(rows[is_point], rows[~is_point]).any():
            return rows
        count = len(self.ids)
        used, rows = np.unique(rows + count * is_point, return_inverse=True)
        self.ids = [
            self.ids[row] if row < count else f"l{self.ids[row - count]}" for row in used.tolist()
        ]
        return rows


def _refuse_contradictions(vertices: list[Lines], index: _Index, positions: Array) -> None:
    for group in vertices:
        rows, values = index.rows(group)[:, 0], group.values(POSITION)
        for line in np.flatnonzero((positions[rows, : values.shape[1]] != values).any(axis=1))[:1]:
            raise MapError(
                f"{group.words.line_of(group.tags[line])}: vertex {index.ids[rows[line]]} "
                "is listed twice, at different positions"
            )


def _place_by_edges(groups: list[Lines], index: _Index, positions: Array) -> None:
    """Fill in the positions of vertices that have no line of their own."""
    measured = [group for group in groups if "x" in group.fields]
    ends, steps = [np.empty((0, 2), int)], [np.empty((0, 4, 4))]
    for group in measured:
        if set(group.kinds) == {"pose"}:
            rows = index.rows(group) + 1
            ends.append(rows if len(group.kinds) == 2 else np.insert(rows, 0, WORLD, axis=1))
            steps.append(group.motions())
    poses = chained(len(positions), np.concatenate(ends), np.concatenate(steps))[1:]

    found = np.full_like(positions, np.nan)
    for group in measured:
        if len(group.kinds) == 2:
            start, end = index.rows(group).T
            found[start], found[end] = poses[start, :3, 3], poses[end, :3, 3]
    for group in measured:
        if group.kinds == ["pose", "point"]:
            points, firsts = np.unique(index.rows(group)[:, 1], return_index=True)
            seen = poses[index.rows(group)[:, 0]] @ _mounts(group, measured) @ group.motions()
            found[points] = seen[firsts, :3, 3]
    np.copyto(positions, found, where=np.isnan(positions))

    for group in groups:
        if len(group.kinds) == 2:
            for line, side in np.argwhere(np.isnan(positions[index.rows(group), 0]))[:1]:
                raise MapError(
                    f"{group.words.line_of(group.tags[line])}: vertex {group.ids[line, side]} "
                    "has no VERTEX line, and no edge tells where it is"
                )


def _mounts(sightings: Lines, groups: list[Lines]) -> Array:
    """Where on the robot each sighting's sensor sits."""
    mounts = np.tile(np.eye(4), (len(sightings.tags), 1, 1))
    for group in groups:
        if not group.kinds and "sensor" in sightings.fields:
            sensors = sightings.values(["sensor"])[:, 0]
            for sensor, mount in zip(group.values(["sensor"]), group.motions(), strict=True):
                mounts[sensors == sensor] = mount
    return mounts
