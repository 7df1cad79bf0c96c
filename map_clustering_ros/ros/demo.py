"""Starting the real node, feeding it a discovery over DDS, and keeping what it published."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, cast

import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.ros.clouds import Assignments, read_cloud
from map_clustering_ros.ros.discoveries import discovery_publisher
from map_clustering_ros.ros.map_publisher.node import markers_of
from map_clustering_ros.ros.qos import LATCHED, UPDATES
from map_clustering_ros.ros.runtime.process import command_for, parameter_arguments
from map_clustering_ros.ros.waiting import spin_until
from map_clustering_ros.simulation.discovery import Arrival


@contextmanager
def private_network() -> Iterator[None]:
    """rclpy on this host alone, and out of the way of its other nodes and their files."""
    with tempfile.TemporaryDirectory() as home:
        domain = str(1 + os.getpid() % 100)
        os.environ.update(
            ROS_HOME=home, ROS_DOMAIN_ID=domain, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST"
        )
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        try:
            yield
        finally:
            rclpy.shutdown()


class Demo(ExitStack):
    """A clustering node in a process of its own, and a node in this one that talks to it."""

    def __init__(self, **parameters: Any) -> None:
        super().__init__()
        namespace = f"/demo_{os.getpid()}"
        command = [*command_for("map_clustering_node"), "--ros-args", "-r", f"__ns:={namespace}"]
        command += parameter_arguments(parameters)
        self.process = self.enter_context(subprocess.Popen([*command, "--log-level", "warn"]))
        self.callback(self.process.terminate)

        self.node = rclpy.create_node("demo", namespace=namespace)
        self.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.callback(self._executor.shutdown)
        self.publisher = discovery_publisher(self.node)
        self.assignments, self.seconds = Assignments(), list[float]()
        self._full_clouds: list[PointCloud2] = []
        self._full_revision = 0
        self.node.create_subscription(
            PointCloud2, "map_clustering/assignments", self._take_full, LATCHED
        )
        self.node.create_subscription(
            PointCloud2, "map_clustering/assignment_updates", self.assignments.take_update, UPDATES
        )

    def until(self, condition: Callable[[], object]) -> None:
        trouble = "the node does not answer; does a firewall block DDS on this host?"
        spin_until(self._executor, condition, self._check_process, trouble)

    def wait_for_node(self) -> None:
        self.until(lambda: self._full_clouds)

    def has_published(self, landmark: int) -> bool:
        """Whether an update had this landmark, or a full cloud that made up for a missed one."""
        if self._full_revision > self.assignments.revision:
            self.assignments.take_full(self._full_clouds[-1])
        return landmark in self.assignments.cluster_of

    def discover(self, steps: list[Arrival]) -> Iterator[float]:
        """Send each arrival once the one before has its cluster, and yield the share done."""
        for done, arrival in enumerate(steps, 1):
            message = MarkerArray(markers=markers_of(arrival))
            start = time.perf_counter()
            self.publisher.publish(message)
            self.until(partial(self.has_published, cast(int, arrival.landmark)))
            self.seconds.append(time.perf_counter() - start)
            yield done / len(steps)

    def final_assignment(self) -> dict[int, int]:
        """From the full cloud, once that has caught up with the updates."""
        self.until(lambda: self._full_revision >= self.assignments.revision)
        self.assignments.take_full(self._full_clouds[-1])
        return self.assignments.cluster_of

    def _check_process(self) -> None:
        if self.process.poll() is not None:
            raise InputError(f"the node ended with status {self.process.returncode}")

    def _take_full(self, cloud: PointCloud2) -> None:
        # It is read only if need be, which would else add to the times that are measured.
        self._full_clouds = [cloud]
        self._full_revision = int(read_cloud(cloud)["revision"][:1].sum())
