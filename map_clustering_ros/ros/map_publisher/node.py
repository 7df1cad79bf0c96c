"""The `map_publisher` node: plays a map file as a robot's discovery."""

import time
from typing import cast

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.formats import read_map
from map_clustering_ros.formats.numbering import numbered_for_messages
from map_clustering_ros.ros.discoveries import discovery_publisher, landmark_marker, route_marker
from map_clustering_ros.ros.map_publisher.settings import PublisherSettings
from map_clustering_ros.ros.runtime.parameters import Parameters
from map_clustering_ros.simulation.discovery import Arrival, arrivals
from map_clustering_ros.simulation.maps import town


def map_for_messages(path: str | None) -> MapGraph:
    graph = read_map(path) if path else town()
    return graph.renamed(numbered_for_messages(graph))


def markers_of(arrival: Arrival, frame: str = "map") -> list[Marker]:
    markers = [landmark_marker(cast(int, arrival.landmark), arrival.position, frame)]
    for start, end, one_way, _ in arrival.routes:
        markers.append(route_marker(cast(int, start), cast(int, end), one_way, frame))
    return markers


class MapPublisher(Node):
    def __init__(self) -> None:
        super().__init__("map_publisher")
        self._settings = Parameters(self, PublisherSettings()).values
        self._arrivals = arrivals(map_for_messages(self._settings.map_file))
        self._publisher = discovery_publisher(self)
        self._sent, self._start = 0, time.monotonic()
        period, clock = max(1 / self._settings.rate, 0.02), Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self.create_timer(period, self._publish_due, clock=clock)

    def _publish_due(self) -> None:
        due = round((time.monotonic() - self._start) * self._settings.rate)
        batch = self._arrivals[self._sent : min(due, self._sent + 1000)]
        if batch:
            markers = [
                each for step in batch for each in markers_of(step, self._settings.map_frame)
            ]
            self._publisher.publish(MarkerArray(markers=markers))
            self._sent += len(batch)
        if self._sent == len(self._arrivals):
            self._timer.cancel()
            self.get_logger().info(f"Published all {self._sent} landmarks")
