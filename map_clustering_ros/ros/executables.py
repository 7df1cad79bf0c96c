"""The entry points. Nodes are imported late, so that Ctrl-C is handled from the first moment."""

import sys

from map_clustering_ros.ros.runtime.process import run_node


def map_clustering_node() -> None:
    run_node("clustering_node.node", "ClusteringNode")


def map_publisher() -> None:
    run_node("map_publisher.node", "MapPublisher")


def place_recorder() -> None:
    run_node("place_recorder.node", "PlaceRecorder")


def gazebo_bridge() -> None:
    run_node("gazebo.bridge", "GazeboBridge")


def tour_driver() -> None:
    run_node("gazebo.tour_driver", "TourDriver")


def gazebo_server() -> None:
    from map_clustering_ros.ros.gazebo.server import main

    main()


def gazebo_window() -> None:
    from map_clustering_ros.ros.gazebo.window import main

    main()


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
