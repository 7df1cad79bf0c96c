"""The entry points. Nodes are imported late, so that Ctrl-C is handled from the first moment."""

import sys

from map_clustering_ros.ros.process import run_node


def map_clustering_node() -> None:
    run_node("clustering_node", "ClusteringNode")


def map_publisher() -> None:
    run_node("map_publisher", "MapPublisher")


def place_recorder() -> None:
    run_node("place_recorder", "PlaceRecorder")


def gazebo_bridge() -> None:
    run_node("gazebo_bridge", "GazeboBridge")


def tour_driver() -> None:
    run_node("tour_driver", "TourDriver")


def gazebo_server() -> None:
    from map_clustering_ros.ros.gazebo_server import main

    main()


def gazebo_window() -> None:
    from map_clustering_ros.ros.gazebo_window import main

    main()


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
