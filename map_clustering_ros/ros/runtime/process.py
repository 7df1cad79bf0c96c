"""The life of a node's process: it stops promptly when asked, and never outlives a failure."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from map_clustering_ros.core.base.dependencies import explained_imports
from map_clustering_ros.core.base.errors import InputError

_GRACE = 1.6  # Seconds for an orderly end. A compilation cannot be interrupted, only left behind.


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
    statuses, executors = list[int](), list[Any]()
    alarm, bell = os.pipe()

    def end() -> NoReturn:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(max(statuses))

    def watch() -> None:
        # Python would handle a signal only once the executor's wait has ended.
        os.read(alarm, 1)
        statuses.append(0)
        for executor in executors:
            executor.wake()
        time.sleep(_GRACE)
        end()

    def fail(error: BaseException) -> None:
        is_input = isinstance(error, InputError | ImportError)
        if not is_input:
            traceback.print_exception(error)
        print(f"[FATAL] {name} stops: {error}", file=sys.stderr)
        statuses.append(2 if is_input else 1)
        os.write(bell, b"!")

    threading.excepthook = lambda failure: fail(failure.exc_value or failure.exc_type())
    os.set_blocking(bell, False)
    signal.set_wakeup_fd(bell)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    # A thread that needs the GIL back after a call into DDS would otherwise wait 5 ms for it.
    sys.setswitchinterval(0.0001)
    try:
        rclpy = _initialised_rclpy()
        with explained_imports():
            kind = getattr(import_module(f"map_clustering_ros.ros.{module}"), name)
        executor, node = import_module("rclpy.executors").SingleThreadedExecutor(), kind()
        executor.add_node(node)
        executors.append(executor)
        try:
            while not statuses:
                executor.spin_once()
        finally:
            executors.clear()
            node.destroy_node()
            rclpy.shutdown()
    except Exception as error:
        fail(error)
    end()


def _initialised_rclpy() -> Any:
    rclpy = import_rclpy()
    try:
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        if "logging" in cause:
            logs = os.environ.get("ROS_LOG_DIR") or home_folder().with_name("log")
            raise InputError(
                f"ROS cannot write its log to {logs}; set ROS_HOME or ROS_LOG_DIR"
            ) from None
        raise InputError(f"bad ROS arguments or parameter file: {cause}") from None
    return rclpy
