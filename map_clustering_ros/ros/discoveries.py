"""Building the markers that tell the node of landmarks and routes."""

from collections.abc import Sequence

from geometry_msgs.msg import Point
from rclpy.node import Node
from rclpy.publisher import Publisher
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros.core.graph.validation import checked_position
from map_clustering_ros.ros.qos import HISTORY


def discovery_publisher(node: Node, topic: str = "landmarks") -> Publisher:
    """A publisher that keeps its history, so that a node that starts late misses nothing."""
    return node.create_publisher(MarkerArray, topic, HISTORY)


def landmark_marker(
    landmark: int, position: Sequence[float], frame: str = "map", size: float = 0.2
) -> Marker:
    """Adds a landmark at a 2D or 3D position, or moves it."""
    marker = _marker("landmarks", Marker.SPHERE, frame)
    marker.id = int(landmark)
    marker.pose.position = point_of(checked_position(landmark, position))
    marker.scale.x = marker.scale.y = marker.scale.z = float(size)
    return marker


def route_marker(start: int, end: int, one_way: bool = False, frame: str = "map") -> Marker:
    """Adds a route between two landmarks, known or not."""
    marker = _marker("routes", Marker.ARROW if one_way else Marker.LINE_LIST, frame)
    marker.text = f"{int(start)} {int(end)}"
    marker.id = hash((int(start), int(end))) & 0x7FFFFFFF  # RViz wants each marker's id to differ.
    marker.scale.x = 0.05
    return marker


def removal(marker: Marker) -> Marker:
    """Takes back what a marker gave."""
    return Marker(
        header=marker.header,
        ns=marker.ns,
        id=marker.id,
        type=marker.type,
        text=marker.text,
        action=Marker.DELETE,
    )


def point_of(position: Sequence[float]) -> Point:
    # Anything but a Python float would be sent as garbage.
    return Point(x=float(position[0]), y=float(position[1]), z=float(position[2]))


def _marker(namespace: str, kind: int, frame: str) -> Marker:
    marker = Marker(ns=namespace, type=kind)
    marker.header.frame_id = frame
    marker.color.r = marker.color.g = marker.color.b = 0.8
    marker.color.a = 1.0
    return marker
