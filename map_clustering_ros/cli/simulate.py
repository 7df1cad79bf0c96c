"""Let a robot map a floor plan in Gazebo, with no window, and draw the clusters over the plan."""

import argparse
import signal
import sys
import tempfile
import time
from ctypes.util import find_library
from pathlib import Path

from map_clustering_ros.cli import report
from map_clustering_ros.cli.options import PICTURES, check_target
from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.core.batch import scored
from map_clustering_ros.formats import read_assignment, read_map
from map_clustering_ros.formats.files import naming
from map_clustering_ros.ros.gazebo.server import add_world_arguments, gazebo_command
from map_clustering_ros.ros.runtime.process import import_rclpy
from map_clustering_ros.simulation.floor_plan import read_floor_plan
from map_clustering_ros.simulation.picture import plot_over_plan

_REPORTS = 20  # Lines of progress.


def main() -> int:
    parser = argparse.ArgumentParser(prog="simulate", description=__doc__)
    add_world_arguments(parser)
    parser.add_argument("--params-file", required=True, help="such as config/gazebo.yaml")
    parser.add_argument("--plot", default="sim.png", help="by default, sim.png")
    parser.add_argument("--runs", default=".sim/runs", help="where each run keeps its map and logs")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        simulate(parser.parse_args())
    except InputError as error:
        print(f"simulate: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def simulate(options: argparse.Namespace) -> None:
    plan = read_floor_plan(options.world)
    check_target(options.plot, PICTURES)
    _check_prerequisites()
    from map_clustering_ros.ros.demo import private_network
    from map_clustering_ros.ros.gazebo.run import GazeboRun

    with naming(options.runs) as runs:
        runs.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))
    report.announce_compilation()
    arguments = (options.world, options.params_file, options.real_time_factor, folder)
    with private_network(), GazeboRun(*arguments) as run:
        print("Starting the clustering node, Gazebo, the bridge and the recorder.", flush=True)
        run.start()
        reported = 0
        for share in run.tour():
            if int(share * _REPORTS) > reported:
                reported, clusters = int(share * _REPORTS), run.assignments.cluster_of.values()
                counts = f"places: {len(clusters)}, clusters: {len(set(clusters))}"
                print(f"{share:4.0%} of the tour; {counts}", flush=True)
    graph = read_map(run.state_file)
    layout = scored(graph, read_assignment(run.state_file, graph)).layout
    report.print_row("state file", run.state_file)
    plot_over_plan(layout, plan, run.trail, options.plot)
    report.print_row("drew", options.plot)


def _check_prerequisites() -> None:
    import_rclpy()
    from map_clustering_ros.ros.gazebo.bridge import gazebo_bindings

    gazebo_command()
    gazebo_bindings()
    if find_library("EGL_mesa") is None:
        raise InputError(
            "the simulated laser needs Mesa: sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri"
        )


if __name__ == "__main__":
    sys.exit(main())
