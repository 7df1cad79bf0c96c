"""The entry points. Nodes are imported late, so that Ctrl-C is handled from the first moment."""

import sys

from map_clustering_ros.ros.process import run_node


def map_clustering_node() -> None:
    run_node("clustering_node", "ClusteringNode")


def map_publisher() -> None:
    run_node("map_publisher", "MapPublisher")


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
