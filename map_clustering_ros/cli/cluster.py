"""Cluster a map file."""

import argparse

from map_clustering_ros.cli.options import (
    ALL_SETTINGS,
    PICTURES,
    add_outputs,
    check_target,
    settings_of,
)

SETTINGS = tuple(name for name in ALL_SETTINGS if name != "stability")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP")
    add_outputs(parser)


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli.report import announce_compilation, print_clustering, write_outputs
    from map_clustering_ros.core.whole_map import cluster
    from map_clustering_ros.formats import WRITERS, read_map

    check_target(options.output, WRITERS)
    check_target(options.plot, PICTURES)
    settings, graph = settings_of(options), read_map(options.map)
    announce_compilation()
    result = cluster(graph, progress=True, **settings)
    print_clustering(result.layout, result.fitness)
    write_outputs(result, options)
    return 0
