"""Run the real node, feed it a discovery over DDS, and draw what it published."""

import argparse

from map_clustering_ros.cli import replay
from map_clustering_ros.cli.options import PICTURES, check_target, settings_of

SETTINGS = replay.SETTINGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", nargs="?", help="by default, a generated town")
    parser.add_argument(
        "--plot", metavar="PICTURE", default="demo.png", help="by default, demo.png"
    )


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.ros.process import import_rclpy

    import_rclpy()
    from map_clustering_ros.cli import report
    from map_clustering_ros.core.progress import with_progress_bar
    from map_clustering_ros.core.whole_map import scored
    from map_clustering_ros.ros.demonstration import Demonstration, private_network
    from map_clustering_ros.ros.map_publisher import map_for_messages
    from map_clustering_ros.simulation.discovery import arrivals, latency_summary

    check_target(options.plot, PICTURES)
    settings, graph = settings_of(options), map_for_messages(options.map)
    report.announce_compilation()
    with private_network(), Demonstration(**settings) as demonstration:
        demonstration.wait_for_node()
        print(f"The node is up. Sending it {len(graph):,} landmarks, one by one.", flush=True)
        for _ in with_progress_bar(demonstration.discover(arrivals(graph)), True, "discovering"):
            pass
        result = scored(graph, demonstration.final_assignment(), **settings)
    report.print_clustering(result.layout, result.fitness)
    report.print_row("round trip over DDS", latency_summary(demonstration.seconds))
    report.write_outputs(result, None, options.plot)
    return 0
