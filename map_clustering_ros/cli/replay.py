"""Discover a map file landmark by landmark, without ROS, and report latency and reassignments."""

import argparse

from map_clustering_ros.cli.options import (
    ALL_SETTINGS,
    PICTURES,
    add_outputs,
    check_target,
    settings_of,
)

SETTINGS = tuple(name for name in ALL_SETTINGS if name != "effort")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP")
    add_outputs(parser)


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli import report
    from map_clustering_ros.core.clusterer import MapClusterer, warm_up
    from map_clustering_ros.core.progress import with_progress_bar
    from map_clustering_ros.formats import WRITERS, read_map
    from map_clustering_ros.simulation.discovery import Replay, arrivals, latency_summary

    check_target(options.output, WRITERS)
    check_target(options.plot, PICTURES)
    replay = Replay(MapClusterer(**settings_of(options)))
    steps = arrivals(read_map(options.map))
    report.announce_compilation()
    warm_up(replay.live.settings.engine)
    for _ in with_progress_bar(replay.run(steps), True, "replaying"):
        pass
    result = replay.live.clustering()
    report.print_clustering(result.layout, result.fitness)
    report.print_row("latency", latency_summary(replay.seconds))
    report.print_row("reassigned", f"{replay.reassigned_per_arrival:.2f} landmarks per arrival")
    report.write_outputs(result, options)
    return 0
