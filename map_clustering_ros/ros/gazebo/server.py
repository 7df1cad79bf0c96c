"""Start Gazebo's server on the world of a floor plan."""

import argparse
import hashlib
import os
import shutil
import sys

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.formats.files import naming, replacing
from map_clustering_ros.ros.runtime.process import home_folder
from map_clustering_ros.simulation.floor_plan import read_floor_plan
from map_clustering_ros.simulation.world import world_of

INSTALL_HINT = "`make sim-env` installs it, and docs/simulation.md tells how to use your own"


def gazebo_command() -> str:
    if (command := shutil.which("gz")) is None:
        raise InputError(f"Gazebo's `gz` command is missing: {INSTALL_HINT}")
    return command


def add_world_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("world", help="a floor plan")
    parser.add_argument(
        "--real-time-factor", type=_factor, default=1.0, help="simulated seconds a second, at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="gazebo_server", description=__doc__)
    add_world_arguments(parser)
    options, _ = parser.parse_known_args()  # A launch file adds ROS's arguments.
    try:
        world = world_of(read_floor_plan(options.world), options.real_time_factor).encode()
        command = gazebo_command()
        with naming(home_folder() / "worlds") as folder:
            folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{hashlib.sha256(world).hexdigest()[:12]}.sdf"
        with replacing(path) as temporary:
            temporary.write_bytes(world)
    except InputError as error:
        print(f"[FATAL] gazebo_server stops: {error}", file=sys.stderr)
        sys.exit(2)
    print(f"The world is {path}", flush=True)
    # Gazebo takes this process over, so that a signal reaches it and no child can be left.
    os.execv(command, [command, "sim", "-s", "-r", "--headless-rendering", str(path)])


def _factor(text: str) -> float:
    if not 0 < float(text) <= 100:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 100, not {text}")
    return float(text)
