"""The entry points. Nodes are imported late, so that Ctrl-C is handled from the first moment."""

import json
import sys
import textwrap

from map_clustering_ros.core.settings import Declared, Rule
from map_clustering_ros.extraction.settings import RecorderSettings
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros.gazebo.settings import TourSettings
from map_clustering_ros.ros.map_publisher.settings import PublisherSettings
from map_clustering_ros.ros.runtime.process import run_node


def map_clustering_node() -> None:
    _answer_help("map_clustering_node", "Clusters a map as it grows, and saves it.", NodeSettings)
    run_node("clustering_node.node", "ClusteringNode")


def map_publisher() -> None:
    _answer_help("map_publisher", "Plays a map file as a robot's discovery.", PublisherSettings)
    run_node("map_publisher.node", "MapPublisher")


def place_recorder() -> None:
    _answer_help("place_recorder", "Makes places and routes of a robot's way.", RecorderSettings)
    run_node("place_recorder.node", "PlaceRecorder")


def gazebo_bridge() -> None:
    _answer_help("gazebo_bridge", "Brings /clock, odom and scan from Gazebo, and cmd_vel to it.")
    run_node("gazebo.bridge", "GazeboBridge")


def tour_driver() -> None:
    _answer_help("tour_driver", "Drives the simulated robot through every room.", TourSettings)
    run_node("gazebo.tour_driver", "TourDriver")


def gazebo_server() -> None:
    from map_clustering_ros.ros.gazebo.server import main

    main()


def gazebo_window() -> None:
    from map_clustering_ros.ros.gazebo.window import main

    main()


def _answer_help(executable: str, job: str, settings: type[Declared] = Declared) -> None:
    """If help is asked for, print it and exit. All other arguments are ROS's."""
    if {"-h", "--help"}.isdisjoint(sys.argv[1:]):
        return
    usage = "[-h] [--ros-args [-p NAME:=VALUE ...] [--params-file FILE] ...]"
    lines = [f"usage: {executable} {usage}", f"\n{job}\n"]
    lines.append(
        "parameters, with their defaults:" if settings.rules() else "It has no parameters."
    )
    for name, rule in settings.rules().items():
        lines.append(f"  {name}:={json.dumps(rule.default)}")
        lines.append(textwrap.indent(textwrap.fill(_description(rule), 74), " " * 6))
    sys.stdout.write("\n".join(lines) + "\n")
    sys.exit(0)


def _description(rule: Rule) -> str:
    choices = f" One of {', '.join(rule.choices)}." if rule.choices else ""
    return rule.description + choices + (" Read at the start only." if rule.fixed else "")


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
