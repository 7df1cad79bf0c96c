"""The processes of launch/gazebo.launch.xml, started without `ros2 launch` and watched."""

import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Float32

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.ros.clouds import Assignments
from map_clustering_ros.ros.qos import LATCHED, SENSOR
from map_clustering_ros.ros.runtime.process import command_for, parameter_arguments
from map_clustering_ros.ros.waiting import spin_until
from map_clustering_ros.simulation.floor_plan import Point

_SETTLING = 3.0  # Seconds for the last places to be recorded and clustered.
_GRACE = 10.0  # Seconds for a process to end before it is killed.
_PR_SET_PDEATHSIG = 1


class GazeboRun(ExitStack):
    """Leaving it ends every process. Each one's output is in `folder`, beside the state file."""

    def __init__(self, world: str, params_file: str, real_time_factor: float, folder: Path) -> None:
        super().__init__()
        self.state_file = folder / "map.db"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.assignments, self.trail, self.progress = Assignments(), list[Point](), 0.0
        self._world, self._params_file, self._folder = world, params_file, folder
        self._real_time_factor, self._namespace = real_time_factor, f"/sim_{os.getpid()}"
        self._has_map = self._has_scan = False
        node = rclpy.create_node("watcher", namespace=self._namespace)
        self.callback(node.destroy_node)
        self.callback(self._stop_all)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        node.create_subscription(PointCloud2, "map_clustering/assignments", self._take_map, LATCHED)
        node.create_subscription(Float32, "tour_driver/progress", self._take_progress, LATCHED)
        node.create_subscription(Odometry, "odom", self._take_pose, SENSOR)
        node.create_subscription(LaserScan, "scan", self._take_scan, SENSOR, raw=True)

    def start(self) -> None:
        self._start_node("map_clustering_node", state_file=str(self.state_file))
        self._until(lambda: self._has_map, "the clustering node publishes nothing")
        factor = f"--real-time-factor={self._real_time_factor}"
        self._start("gazebo_server", factor, "--", self._world)
        self._start_node("gazebo_bridge")
        self._start_node("place_recorder")
        self._until(lambda: self._has_scan and self.trail, "no scan and pose come from Gazebo")
        self._until(lambda: self.assignments.cluster_of, "the first place is not clustered")

    def tour(self) -> Iterator[float]:
        """Drive the tour, and yield the share done."""
        self._start_node("tour_driver", world=self._world)
        while (done := self.progress) < 1:
            self._until(lambda: self.progress > done, "the robot is stuck")
            yield self.progress
        settled = time.monotonic() + _SETTLING
        self._until(lambda: time.monotonic() > settled, "time stands still")

    def log_of(self, executable: str) -> Path:
        return self._folder / f"{executable}.log"

    def _start_node(self, executable: str, **parameters: str) -> None:
        arguments = ["-r", f"__ns:={self._namespace}", "--params-file", self._params_file]
        arguments += parameter_arguments({"use_sim_time": True, **parameters})
        self._start(executable, "--ros-args", *arguments)

    def _start(self, executable: str, *arguments: str) -> None:
        prctl = ctypes.CDLL(None).prctl
        with self.log_of(executable).open("wb") as log:
            self.processes[executable] = subprocess.Popen(
                [*command_for(executable), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={**os.environ, "GZ_IP": "127.0.0.1", "GZ_PARTITION": self._namespace[1:]},
                start_new_session=True,  # Ctrl-C comes here alone, and they end in order.
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL)),
            )

    def _stop_all(self) -> None:
        for process in reversed(self.processes.values()):
            process.terminate()
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                process.wait(_GRACE)
            process.kill()
            process.wait()

    def _until(self, condition: Callable[[], object], trouble: str) -> None:
        trouble = f"{trouble}; see the logs in {self._folder}"
        spin_until(self._executor, condition, self._check_processes, trouble)

    def _check_processes(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                lines = self.log_of(name).read_text(errors="replace").splitlines()[-8:]
                ending = f"{name} ended with status {process.returncode}:"
                raise InputError("\n".join([ending, *lines]))

    def _take_map(self, cloud: PointCloud2) -> None:
        self._has_map = True
        self.assignments.take_full(cloud)

    def _take_progress(self, progress: Float32) -> None:
        self.progress = progress.data

    def _take_pose(self, odometry: Odometry) -> None:
        self.trail.append((odometry.pose.pose.position.x, odometry.pose.pose.position.y))

    def _take_scan(self, _: bytes) -> None:
        self._has_scan = True
