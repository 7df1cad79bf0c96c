"""A pose graph as slam_toolbox publishes it, snapshot after snapshot."""

import struct

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message
from robot import point, sphere
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros import MapGraph

_MARKS = (1111.5, 2222.5, 3333.5, 4444.5)  # Coordinates by which fields are found in the bytes.
_LAST_ID = 0x12345678


def _markers(ids, positions, points) -> MarkerArray:
    lines = [Marker(ns="slam_toolbox_edges", id=each, type=Marker.LINE_LIST) for each in (0, 1)]
    lines[0].header.frame_id = lines[1].header.frame_id = "map"
    lines[0].points = [point(each) for each in points]
    spheres = (sphere(*each, ns="slam_toolbox") for each in zip(ids, positions, strict=True))
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *spheres, *lines])


def snapshot(ids: np.ndarray, positions: np.ndarray, points: np.ndarray) -> bytes:
    """Three spheres from rclpy's serializer, the last one repeated: rclpy would take a second."""
    marks = [(mark, 0, 0) for mark in _MARKS]
    data = serialize_message(_markers((0, 0, _LAST_ID), marks[:3], marks[3:]))
    first, second, third, line = (data.index(struct.pack("d", mark)) for mark in _MARKS)
    # From one pose to the next, the bytes are the rest of one sphere and the start of another.
    id_at = data.index(struct.pack("i", _LAST_ID), second) - second
    body = np.tile(np.frombuffer(data[second:third], np.uint8), (len(ids), 1))
    body[:, :24] = positions.view(np.uint8)
    body[:-1, id_at : id_at + 4] = ids[1:, None].astype("<i4").view(np.uint8)
    head = bytearray(data[:first])
    head[4:8] = struct.pack("I", len(ids) + 3)
    struct.pack_into("i", head, head.index(b"slam_toolbox\0") + 16, ids[0])
    middle = bytearray(data[third + 24 : line])
    middle[-4:] = struct.pack("I", len(points))
    spheres = body.ravel()[: (len(ids) - 1) * body.shape[1] + 24]
    return b"".join((head, spheres, middle, points, data[line + 24 :]))


class Slam:
    """Gives the first poses of a graph. Each loop closure bends the whole of it a little."""

    def __init__(self, graph: MapGraph, poses: int) -> None:
        slots, routes = graph.present_slots(), graph.route_slots()
        self._truth, self.poses = graph.arrays.position[slots], poses
        self._routes = routes[np.argsort(routes.max(axis=1), kind="stable")]
        self.positions, self._rng = self._truth, np.random.default_rng(0)

    @property
    def newest(self) -> int:
        """Its ids have gaps."""
        return 2 * (self.poses - 1)

    @property
    def routes(self) -> np.ndarray:
        return self._routes[: np.searchsorted(self._routes.max(axis=1), self.poses)]

    def close_loop(self) -> None:
        """Move every pose, by up to 10 cm and by other amounts on each pass of a corridor."""
        turns = np.linspace(0, 20, len(self._truth))[:, None] + self._rng.uniform(0, 7, 3)
        self.positions = self._truth + np.sin(turns) * (0.05, 0.05, 0)

    def advance(self, poses: int = 1) -> bytes:
        self.poses = min(self.poses + poses, len(self._truth))
        positions = self.positions[: self.poses]
        return snapshot(2 * np.arange(self.poses), positions, positions[self.routes.ravel()])


def check_against_rclpy() -> None:
    ids, positions = np.arange(5, 12), np.random.default_rng(0).random((7, 3))
    read = deserialize_message(snapshot(ids, positions, positions[:4]), MarkerArray)
    assert read == _markers(ids.tolist(), positions, positions[:4])
