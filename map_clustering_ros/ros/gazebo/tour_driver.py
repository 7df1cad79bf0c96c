"""The node that drives the simulated robot through every room of its floor plan."""

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Float32

from map_clustering_ros.core.base.errors import SettingsError
from map_clustering_ros.ros.gazebo.settings import TourSettings
from map_clustering_ros.ros.place_recorder.node import pose_of
from map_clustering_ros.ros.qos import LATCHED, NEWEST
from map_clustering_ros.ros.runtime.parameters import Parameters
from map_clustering_ros.simulation.floor_plan import read_floor_plan
from map_clustering_ros.simulation.tour import Driver


class TourDriver(Node):
    def __init__(self) -> None:
        super().__init__("tour_driver")
        self._settings = Parameters(self, TourSettings())
        if not self._settings.values.world:
            raise SettingsError("the parameter world must name a floor plan")
        self._driver = Driver(read_floor_plan(self._settings.values.world))
        self._is_driving = False
        self._commands = self.create_publisher(Twist, "cmd_vel", 1)
        self._progress = self.create_publisher(Float32, "~/progress", LATCHED)
        self.create_subscription(Odometry, "odom", self._steer, NEWEST)

    def destroy_node(self) -> None:
        self._stop()
        super().destroy_node()

    def _steer(self, odometry: Odometry) -> None:
        settings, driver, before = self._settings.values, self._driver, self._driver.progress
        if not settings.enabled or before == 1:
            self._stop()
            return
        pose, command = pose_of(odometry), Twist()
        command.linear.x, command.angular.z = driver.steer(
            pose.position[:2], pose.yaw(), settings.speed
        )
        self._is_driving = True
        self._commands.publish(command)
        if driver.progress != before:
            self._progress.publish(Float32(data=driver.progress))
        if driver.progress == 1:
            self.get_logger().info("the tour is over; cmd_vel is free")

    def _stop(self) -> None:
        """Once only, or it would fight with whoever takes over."""
        if self._is_driving:
            self._is_driving = False
            self._commands.publish(Twist())
