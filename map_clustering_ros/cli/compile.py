"""Compile the search into this installation, so that none of its users waits for that."""

import argparse

SETTINGS = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli.report import announce_compilation, print_row
    from map_clustering_ros.core.base.compiled import install
    from map_clustering_ros.ros.clustering_node.warming import warm_up_node

    announce_compilation()
    print_row("wrote", install(warm_up_node))
    return 0
