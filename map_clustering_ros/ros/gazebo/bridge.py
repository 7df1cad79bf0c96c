"""The topics of config/ros_gz_bridge.yaml, bridged through Gazebo's Python bindings."""

import threading
from array import array
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.ros.gazebo.server import INSTALL_HINT

# Harmonic and Ionic have a version in the names of their modules.
_RELEASES = (("transport", "msgs"), ("transport14", "msgs11"), ("transport13", "msgs10"))
_CLOCK_RATE = 20  # Gazebo sends one for each step, which would keep every Python node busy.


def gazebo_bindings() -> tuple[Any, Callable[[str], Any]]:
    """The transport module, and a function that gives a message class by its name."""
    for transport, messages in _RELEASES:
        try:
            module = import_module(f"gz.{transport}")
            import_module(f"gz.{messages}.clock_pb2")
        except ModuleNotFoundError:
            continue
        return module, partial(_message_class, messages)
    raise InputError(f"Gazebo's Python package, gz.transport, is missing: {INSTALL_HINT}")


def _message_class(package: str, name: str) -> Any:
    return getattr(import_module(f"gz.{package}.{name.lower()}_pb2"), name)


class GazeboBridge(Node):
    def __init__(self) -> None:
        transport, message_class = gazebo_bindings()
        super().__init__("gazebo_bridge")
        self._gazebo, self._twist = transport.Node(), message_class("Twist")
        self._lock, self._is_open = threading.Lock(), True
        throttled, every = transport.SubscribeOptions(), transport.SubscribeOptions()
        throttled.msgs_per_sec = _CLOCK_RATE
        self._forward("/clock", message_class("Clock"), Clock, _clock, throttled)
        self._forward("odom", message_class("Odometry"), Odometry, _odometry, every)
        self._forward("scan", message_class("LaserScan"), LaserScan, _scan, every)
        self._commands = self._gazebo.advertise("/cmd_vel", self._twist)
        self.create_subscription(Twist, "cmd_vel", self._command, 1)

    def destroy_node(self) -> None:
        with self._lock:  # Gazebo's thread would go on publishing, and fail.
            self._is_open = False
        super().destroy_node()

    def _forward(
        self, topic: str, source: Any, target: Any, convert: Callable[[Any], Any], options: Any
    ) -> None:
        publisher = self.create_publisher(target, topic, 100)

        def publish(message: Any) -> None:
            with self._lock:
                if self._is_open:
                    publisher.publish(convert(message))

        self._gazebo.subscribe(source, f"/{topic.lstrip('/')}", publish, options)

    def _command(self, twist: Twist) -> None:
        command = self._twist()
        command.linear.x, command.angular.z = twist.linear.x, twist.angular.z
        self._commands.publish(command)


def _time(stamp: Any) -> Time:
    return Time(sec=stamp.sec, nanosec=stamp.nsec)


def _clock(clock: Any) -> Clock:
    return Clock(clock=_time(clock.sim))


def _odometry(source: Any) -> Odometry:
    frames = {entry.key: entry.value[0] for entry in source.header.data}
    odometry = Odometry(child_frame_id=frames["child_frame_id"])
    odometry.header.stamp, odometry.header.frame_id = _time(source.header.stamp), frames["frame_id"]
    pose, twist = odometry.pose.pose, odometry.twist.twist
    for target, value, axes in (
        (pose.position, source.pose.position, "xyz"),
        (pose.orientation, source.pose.orientation, "xyzw"),
        (twist.linear, source.twist.linear, "xyz"),
        (twist.angular, source.twist.angular, "xyz"),
    ):
        for axis in axes:
            setattr(target, axis, getattr(value, axis))
    return odometry


def _scan(source: Any) -> LaserScan:
    scan = LaserScan(
        angle_min=source.angle_min,
        angle_max=source.angle_max,
        angle_increment=source.angle_step,
        range_min=source.range_min,
        range_max=source.range_max,
        ranges=array("f", source.ranges),
    )
    scan.header.stamp = _time(source.header.stamp)
    scan.header.frame_id = source.frame.replace("::", "/")
    return scan
