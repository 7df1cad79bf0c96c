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
    from map_clustering_ros.ros.runtime.process import import_rclpy

    import_rclpy()
    from map_clustering_ros.cli import report
    from map_clustering_ros.core.base.progress import with_progress_bar
    from map_clustering_ros.core.batch import scored
    from map_clustering_ros.ros.demo import Demo, private_network
    from map_clustering_ros.ros.map_publisher.node import map_for_messages
    from map_clustering_ros.simulation.discovery import arrivals, latency_summary

    check_target(options.plot, PICTURES)
    settings, graph = settings_of(options), map_for_messages(options.map)
    report.announce_compilation()
    with private_network(), Demo(**settings) as demo:
        demo.wait_for_node()
        print(f"The node is up. Sending it {len(graph):,} landmarks, one by one.", flush=True)
        for _ in with_progress_bar(demo.discover(arrivals(graph)), True, "discovering"):
            pass
        result = scored(graph, demo.final_assignment(), **settings)
    report.print_clustering(result.layout, result.fitness)
    report.print_row("round trip over DDS", latency_summary(demo.seconds))
    report.write_outputs(result, None, options.plot)
    return 0
