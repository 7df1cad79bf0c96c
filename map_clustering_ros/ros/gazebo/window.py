"""Gazebo's window, which ends when it is told to.

`gz sim -g` opens the window in a grandchild, and passes no signal on to it.
"""

import argparse
import os
import signal
import subprocess
import sys
from contextlib import suppress

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.ros.gazebo.server import gazebo_command


def main() -> None:
    parser = argparse.ArgumentParser(prog="gazebo_window", description="Open Gazebo's window.")
    parser.parse_known_args()  # A launch file adds ROS's arguments.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        window = subprocess.Popen([gazebo_command(), "sim", "-g"], start_new_session=True)
    except InputError as error:
        sys.exit(f"[FATAL] gazebo_window stops: {error}")
    try:
        sys.exit(window.wait())
    except KeyboardInterrupt:
        with suppress(ProcessLookupError):
            os.killpg(window.pid, signal.SIGKILL)  # It has nothing to save, and is slow to leave.
