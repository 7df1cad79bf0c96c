"""A program beside the node, as users write it: plain rclpy, and none of this package's helpers."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

NODE = Path(sys.executable).with_name("map_clustering_node")
ECHO = Path(__file__).with_name("echo.py")
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PUBLISHERS = {"volatile": QoSProfile(depth=10), "latched": LATCHED}
_FIELD_TYPES = {5: "<i4", 6: "<u4", 7: "<f4"}


def sphere(number: int, position, ns: str = "landmarks") -> Marker:
    marker = Marker(ns=ns, id=number, type=Marker.SPHERE)
    marker.header.frame_id = "map"
    marker.pose.position = point(position)
    marker.scale.x = marker.scale.y = marker.scale.z = 0.1
    marker.color.r = marker.color.a = 1.0
    return marker


def point(position) -> Point:
    return Point(**dict(zip("xyz", map(float, position), strict=True)))


def discovery(landmark: int, position, routes) -> MarkerArray:
    text = " ".join(f"{route[0]} {route[1]}" for route in routes)
    lines = [Marker(ns="routes", id=landmark, type=Marker.LINE_LIST, text=text)] if text else []
    return MarkerArray(markers=[sphere(landmark, position), *lines])


def rows_of(cloud: PointCloud2) -> np.ndarray:
    fields = {each.name: (_FIELD_TYPES[each.datatype], each.offset) for each in cloud.fields}
    return np.frombuffer(cloud.data, np.dtype(fields))


class Robot(ExitStack):
    """Starts the node on a network of its own, and follows its updates."""

    def __init__(self, qos: QoSProfile = PUBLISHERS["volatile"], **parameters: object) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(
            ROS_HOME=str(self.folder),
            ROS_DOMAIN_ID=str(1 + os.getpid() % 100),
            ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        )
        quiet = ["--ros-args", "--log-level", "error"]
        rclpy.init(args=quiet, signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.callback(rclpy.shutdown)
        self.node, self._executor = rclpy.create_node("robot"), SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.callback(self.node.destroy_node)
        self.callback(self._executor.shutdown)

        self.state_file = Path(str(parameters.setdefault("state_file", self.folder / "state.db")))
        settings = (word for each in parameters.items() for word in ("-p", "{}:={}".format(*each)))
        self.process = self.start(NODE, "--ros-args", *settings, "--log-level", "warn")
        self.publisher = self.node.create_publisher(MarkerArray, "landmarks", qos)
        self.cluster_of: dict[int, int] = {}
        self.updated_at, self.full_cloud = 0.0, None
        self.picture_bytes: dict[str, list[int]] = {}
        updates, full = "map_clustering/assignment_updates", "map_clustering/assignments"
        self.node.create_subscription(PointCloud2, updates, self._take_update, 10)
        self._full = self.node.create_subscription(PointCloud2, full, self._take_full, LATCHED)

    def start(self, *command: object) -> subprocess.Popen:
        process = self.enter_context(subprocess.Popen(list(map(str, command))))
        self.callback(process.terminate)
        return process

    def wait_for_node(self) -> None:
        self.until(lambda: self.full_cloud and self.publisher.get_subscription_count() > 1)
        self.node.destroy_subscription(self._full)
        self.pause(0.5)

    def watch(self, topic: str) -> list[int]:
        """Subscribe to a picture. It is not decoded, as RViz would do that on another computer."""
        sizes = self.picture_bytes[topic] = []
        qos = LATCHED if topic == "markers" else 10
        self.node.create_subscription(
            MarkerArray, f"map_clustering/{topic}", lambda m: sizes.append(len(m)), qos, raw=True
        )
        return sizes

    def until(self, condition: Callable[[], object], seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            assert self.process.poll() is None, "the node has ended"
            assert time.monotonic() < deadline, "the node does not answer"
            self._executor.spin_once(0.05)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def send(self, landmark: int, *messages: MarkerArray | bytes) -> float:
        """The seconds from sending until an update has this new landmark."""
        start = time.perf_counter()
        for message in messages:
            self.publisher.publish(message)
        self.until(lambda: landmark in self.cluster_of)
        return self.updated_at - start

    def call(self, service: str) -> float:
        """The seconds that a Trigger service takes."""
        client = self.node.create_client(Trigger, f"map_clustering/{service}")
        self.until(client.service_is_ready)
        start, future = time.perf_counter(), client.call_async(Trigger.Request())
        self.until(future.done)
        assert future.result().success, future.result().message
        self.node.destroy_client(client)
        return time.perf_counter() - start

    def diagnostics(self) -> dict[str, str]:
        arrays = []
        subscription = self.node.create_subscription(
            DiagnosticArray, "/diagnostics", arrays.append, 10
        )
        self.until(lambda: arrays)
        self.node.destroy_subscription(subscription)
        return {pair.key: pair.value for pair in arrays[0].status[0].values}

    def cpu_seconds(self) -> float:
        """Of the node, on all of its threads."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in tasks) / 1e9

    def resident_bytes(self) -> int:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")

    def _take_full(self, cloud: PointCloud2) -> None:
        self.full_cloud = cloud

    def _take_update(self, cloud: PointCloud2) -> None:
        self.updated_at, rows = time.perf_counter(), rows_of(cloud)
        ids, clusters = rows["landmark_id"].tolist(), rows["cluster_id"].tolist()
        self.cluster_of.update(zip(ids, clusters, strict=True))
