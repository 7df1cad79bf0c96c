"""The life of a node's process: it stops promptly when asked, and never outlives a failure."""

import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from map_clustering_ros.core.base.errors import InputError

_GRACE = 1.5  # Seconds for an orderly end. A compilation cannot be interrupted, only left behind.


def command_for(executable: str) -> list[str]:
    """The command line that starts one of this package's nodes, however it was installed."""
    return [sys.executable, "-m", "map_clustering_ros.ros.executables", executable]


def parameter_arguments(parameters: Mapping[str, Any]) -> list[str]:
    """ROS arguments that set these parameters. ROS reads YAML, of which JSON is a part."""
    settings = (
        f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in parameters.items()
    )
    return [word for setting in settings for word in ("-p", setting)]


def home_folder() -> Path:
    """This package's folder under ROS's home."""
    return Path(os.environ.get("ROS_HOME") or "~/.ros", "map_clustering").expanduser()


def import_rclpy() -> Any:
    try:
        return import_module("rclpy")
    except ModuleNotFoundError:
        raise InputError(
            "this needs ROS 2: source its setup file, or install this package with its [ros] extra"
        ) from None


def run_node(module: str, name: str) -> NoReturn:
    """Spin a node of this package until a signal, or an exception in any thread.

    The status is 0 after a signal, 2 for bad input and 1 for any other failure.
    """
    stopping, statuses, executors = threading.Event(), [0], list[Any]()

    def fail(failure: Any) -> None:
        is_input = isinstance(failure.exc_value, InputError | ModuleNotFoundError)
        if not is_input:
            traceback.print_exception(failure.exc_value)
        print(f"[FATAL] {name} stops: {failure.exc_value}", file=sys.stderr)
        statuses.append(2 if is_input else 1)
        stopping.set()

    def spin() -> None:
        rclpy = import_rclpy()
        try:
            rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"bad ROS arguments or parameter file: {error}") from None
        node = getattr(import_module(f"map_clustering_ros.ros.{module}"), name)()
        executors.append(import_module("rclpy.executors").SingleThreadedExecutor())
        executors[0].add_node(node)
        try:
            while not stopping.is_set():
                executors[0].spin_once()
        finally:
            node.destroy_node()
            rclpy.shutdown()

    threading.excepthook = fail
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    # A thread that needs the GIL back after a call into DDS would otherwise wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    while not stopping.wait(0.2):  # A signal that reaches another thread does not end a wait.
        pass
    for executor in executors:
        executor.wake()
    thread.join(_GRACE)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(max(statuses))
