"""Find the cheapest path between two landmarks."""

import argparse

from map_clustering_ros.cli import cluster
from map_clustering_ros.cli.options import PICTURES, check_target, settings_of

SETTINGS = cluster.SETTINGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP")
    parser.add_argument("start", metavar="FROM", help="a landmark's id")
    parser.add_argument("goal", metavar="TO", help="another")
    parser.add_argument("--plot", metavar="PICTURE", help="draw the path over the clusters")


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli.report import announce_compilation, print_row, write_outputs
    from map_clustering_ros.core.batch import cluster
    from map_clustering_ros.formats import read_map
    from map_clustering_ros.formats.tables import file_id

    check_target(options.plot, PICTURES)
    settings, graph = settings_of(options), read_map(options.map)
    start, goal = file_id(options.start), file_id(options.goal)
    for end in (start, goal):
        graph.slot_of(end)  # An unknown landmark is refused before the work.
    announce_compilation()
    result = cluster(graph, progress=True, **settings)
    plan = result.plan(start, goal)
    print_row("cost", f"{plan.cost:.10g}")
    print_row("landmarks", " ".join(map(str, plan.landmarks)))
    print_row("clusters", " ".join(map(str, plan.clusters)))
    write_outputs(result, None, options.plot, plan)
    return 0
