"""Cluster a map file."""

import argparse
import sys
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

from map_clustering_ros.cli.options import (
    ALL_SETTINGS,
    PICTURES,
    add_outputs,
    check_target,
    settings_of,
)
from map_clustering_ros.core.base.errors import InputError

if TYPE_CHECKING:
    from map_clustering_ros.core.results import Clustering

SETTINGS = tuple(name for name in ALL_SETTINGS if name != "stability")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP")
    add_outputs(parser)
    parser.add_argument(
        "--start", metavar="RESULT", help="improve the clusters in this file, and keep their ids"
    )
    parser.add_argument("--zones", metavar="GEOJSON", help="write the polygons and gateways")
    parser.add_argument(
        "--alternatives",
        type=int,
        default=0,
        metavar="K",
        help="find up to K clearly different good clusterings, and draw them side by side",
    )
    parser.add_argument(
        "--pick", type=int, metavar="N", help="report and write alternative N, not the best"
    )


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli.report import (
        announce_compilation,
        print_clustering,
        print_row,
        write_outputs,
    )
    from map_clustering_ros.core.batch import cluster
    from map_clustering_ros.core.start import RepairWarning
    from map_clustering_ros.formats import WRITERS, read_assignment, read_map

    check_target(options.output, WRITERS)
    check_target(options.plot, PICTURES)
    check_target(options.zones, (".geojson", ".json"))
    if options.pick is not None and not 1 <= options.pick <= options.alternatives:
        raise InputError("--pick must be from 1 to the number that --alternatives gives")
    settings, graph = settings_of(options), read_map(options.map)
    start = read_assignment(options.start, graph) if options.start else None
    announce_compilation()
    with warnings.catch_warnings(record=True) as repairs:
        warnings.simplefilter("always", RepairWarning)
        result = cluster(
            graph, start=start, alternatives=options.alternatives, progress=True, **settings
        )
    for repair in repairs:
        print(repair.message, file=sys.stderr)
    _print_alternatives(result, options.alternatives)
    if options.pick is not None:
        if options.pick > len(result.alternatives):
            raise InputError(f"there is no alternative {options.pick} to pick")
        result = replace(result.alternatives[options.pick - 1], alternatives=result.alternatives)
    print_clustering(result.layout, result.fitness)
    write_outputs(result, options.output, options.plot)
    if options.zones:
        from map_clustering_ros.formats.zones import write_zones

        write_zones(result, options.zones)
        print_row("wrote", options.zones)
    return 0


def _print_alternatives(result: "Clustering", wanted: int) -> None:
    from map_clustering_ros.cli.report import print_row

    for number, each in enumerate(result.alternatives, 1):
        print_row(
            f"alternative {number}",
            f"fitness {each.fitness.total:.4f}, {len(each.clusters.ids):,} clusters, "
            f"{each.distance:,} routes from the best",
        )
    if len(result.alternatives) < wanted:
        print("No other good clustering was found that differs clearly from these.")
