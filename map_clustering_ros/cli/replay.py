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
_FRAMES = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP")
    add_outputs(parser)


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli import report
    from map_clustering_ros.core.base.progress import with_progress_bar
    from map_clustering_ros.core.clusterer import MapClusterer, warm_up
    from map_clustering_ros.core.graph.layout import Layout
    from map_clustering_ros.formats import WRITERS, read_map
    from map_clustering_ros.simulation.discovery import Replay, arrivals, latency_summary

    check_target(options.output, WRITERS)
    check_target(options.plot, (*PICTURES, ".gif"))
    replay = Replay(MapClusterer(**settings_of(options)))
    steps = arrivals(read_map(options.map))
    report.announce_compilation()
    warm_up()
    is_film, frames = (options.plot or "").lower().endswith(".gif"), list[Layout]()
    for done in with_progress_bar(replay.run(steps), True, "replaying"):
        if is_film and done * _FRAMES >= len(frames) + 1:
            frames.append(replay.live.layout())
    result = replay.live.clustering()
    report.print_clustering(result.layout, result.fitness)
    report.print_row("latency", latency_summary(replay.seconds))
    report.print_row("reassigned", f"{replay.reassigned_per_arrival:.2f} landmarks per arrival")
    report.write_outputs(result, options.output, None if is_film else options.plot)
    if is_film:
        from map_clustering_ros.plotting.film import write_film

        write_film(frames or [result.layout], options.plot)
        report.print_row("drew", options.plot)
    return 0
