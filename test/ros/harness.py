"""Nodes in processes of their own, and a real rclpy node in this one to talk to them."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor

from map_clustering_ros.ros.runtime.process import command_for

ROOT = Path(__file__).parents[2]


class Process:
    def __init__(self, command, log, **environment):
        self.log_path = log
        paths = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                command,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHONPATH": paths, **environment},
            )

    @property
    def log(self):
        return self.log_path.read_text()

    def stop(self, number=signal.SIGINT):
        """Every node must end within 2 s, with status 0 and no traceback."""
        self.popen.send_signal(number)
        assert self.popen.wait(2) == 0, self.log
        assert "Traceback" not in self.log

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Stage:
    """One test's own namespace, ROS home folder, processes and node."""

    def __init__(self, folder, namespace):
        self.folder, self.namespace, self.processes = folder, namespace, []
        self.node = rclpy.create_node("test", namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)

    def start(self, executable, *ros_arguments, environment=None, **parameters):
        command = [*command_for(executable), "--ros-args", *map(str, ros_arguments)]
        command += ["-r", f"__ns:={self.namespace}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        log = self.folder / f"{self.namespace[1:]}-{executable}-{len(self.processes)}.log"
        environment = {"ROS_HOME": str(self.folder), **(environment or {})}
        self.processes.append(Process(command, log, **environment))
        return self.processes[-1]

    def until(self, condition, seconds=30):
        """Spin until the condition holds, and return its value."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "\n".join(each.log for each in self.processes)
            self.executor.spin_once(0.01)
        return value

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline, seconds + 30)

    def listen(self, kind, topic, qos):
        """A list that grows by each message."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def ask(self, kind, service, **request):
        """The future of a service call."""
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        return client.call_async(kind.Request(**request))

    def call(self, kind, service, **request):
        future = self.ask(kind, service, **request)
        self.until(future.done, 60)
        return future.result()

    def close(self):
        for process in self.processes:
            process.kill()
        self.executor.shutdown()
        self.node.destroy_node()
