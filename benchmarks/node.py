"""Time single discoveries through the node over real DDS, beside an rclpy echo."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from echo import BURST
from peers import Target, print_header, print_row, print_targets
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from robot import ECHO, LATCHED, PUBLISHERS, Robot, discovery
from std_msgs.msg import Empty
from visualization_msgs.msg import MarkerArray

from map_clustering_ros import cluster, write_map
from map_clustering_ros.simulation.discovery import arrivals
from map_clustering_ros.simulation.maps import town

RATE, ARRIVALS = 20, 600


def latencies(size: int, kind: str, folder: Path) -> list[Target]:
    graph = town(size + ARRIVALS)
    steps = arrivals(graph)[size:]
    for step in steps:
        graph.remove_landmark(step.landmark)
    write_map(cluster(graph, effort="quick"), folder / "first.json")
    files = {"map_file": folder / "first.json", "state_file": folder / f"{size}-{kind}.db"}
    with Robot(PUBLISHERS[kind], export_file=folder / "out.json", **files) as robot:
        robot.start(sys.executable, ECHO)
        robot.wait_for_node()
        echoes, ours, theirs, start = [], [], [], time.perf_counter()
        robot.until(robot.watch("marker_updates").copy)
        first_picture = time.perf_counter() - start
        robot.node.create_subscription(
            MarkerArray, "echo_out", lambda _: echoes.append(time.perf_counter()), 10
        )
        to_echo = robot.node.create_publisher(MarkerArray, "echo_in", PUBLISHERS[kind])
        robot.until(to_echo.get_subscription_count)
        robot.pause(3)
        for step in steps:
            message = discovery(*step)
            ours.append(robot.send(step.landmark, message))
            robot.pause(0.5 / RATE - ours[-1])
            start = time.perf_counter()
            to_echo.publish(message)
            robot.until(lambda: len(echoes) > len(theirs))
            theirs.append(echoes[-1] - start)
            robot.pause(0.5 / RATE - theirs[-1])
        services = robot.call("recluster"), robot.call("export")
    (median, high), echo = np.percentile(ours, (50, 99)), np.median(theirs)
    resume = min(start_up(**files) for _ in range(2))
    print_row(
        f"{size:,}, {kind}",
        *(f"{1000 * each:.2f}" for each in (median, high, echo)),
        *(f"{each:.2f}" for each in (first_picture, *services, resume)),
    )
    return [
        (f"{size:,}, {kind}: median over the echo's", median / echo, 1.5, False),
        (f"{size:,}, {kind}: 99th percentile over the echo's median", high / echo, 5, False),
    ]


def memory() -> list[Target]:
    """On an empty map, and then for each of 100,000 landmarks that come a hundred at a time."""
    steps = arrivals(town(100_000))
    with Robot() as robot:
        robot.wait_for_node()
        empty, used = robot.resident_bytes(), robot.cpu_seconds()
        robot.pause(5)
        idle = (robot.cpu_seconds() - used) / 5
        for start in range(0, len(steps), 100):
            batch = steps[start : start + 100]
            markers = [marker for step in batch for marker in discovery(*step).markers]
            robot.send(batch[-1].landmark, MarkerArray(markers=markers))
        robot.pause(7)
        full = robot.resident_bytes()
        robot.watch("marker_updates")
        robot.pause(12)
        drawn = robot.resident_bytes()
    with Robot() as robot:
        robot.until(robot.watch("marker_updates").copy)
        watched = robot.resident_bytes()
    each, each_drawn = (full - empty) / len(steps), (drawn - watched) / len(steps)
    return [
        ("resident MB, empty", empty / 1e6, 180, False),
        ("resident MB, empty, with a subscriber to the markers", watched / 1e6, 180, False),
        ("resident kB for each landmark", each / 1e3, 1.5, False),
        ("the same with a subscriber to the markers", each_drawn / 1e3, 1.5, False),
        ("idle, % of a core", 100 * idle, 2, False),
    ]


def burst_rate() -> float:
    """How fast the node absorbs a burst, over how fast an empty subscriber does."""
    messages = [serialize_message(discovery(n, (*divmod(n, 100), 0), ())) for n in range(BURST)]
    deep = QoSProfile(depth=BURST)
    with Robot(deep) as robot:
        robot.start(sys.executable, ECHO)
        robot.wait_for_node()
        full, sink = [], robot.node.create_publisher(MarkerArray, "sink", deep)
        robot.node.create_subscription(Empty, "sink_full", full.append, 10)
        robot.until(sink.get_subscription_count)
        robot.pause(1)
        start = time.perf_counter()
        for message in messages:
            sink.publish(message)
        robot.until(lambda: full)
        return (time.perf_counter() - start) / robot.send(BURST - 1, *messages)


def start_up(**parameters: object) -> float:
    """Where Fast DDS loses a greeting, this includes 3 s of waiting for the next."""
    start = time.perf_counter()
    with Robot(LATCHED, **parameters) as robot:
        robot.publisher.publish(discovery(-1, (0, 0, 0), ()))
        robot.until(lambda: robot.cluster_of or (robot.full_cloud and robot.full_cloud.data))
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--only-latencies", action="store_true")
    options, targets = parser.parse_args(), list[Target]()
    start_up()  # It may compile.
    with tempfile.TemporaryDirectory() as folder:
        seconds = "First picture s", "Recluster s", "Export s", "Resume s"
        print_header("Discoveries", "Landmarks", "Median ms", "99th ms", "Echo ms", *seconds)
        for size in options.sizes:
            for kind in PUBLISHERS:
                targets += latencies(size, kind, Path(folder))
        if not options.only_latencies:
            starts = np.median([start_up() for _ in range(9)])
            targets += [
                *memory(),
                ("burst of 10,000: rate over an empty subscriber's", burst_rate(), 0.5, True),
                ("start to first assignment, median of 9, s", starts, 3, False),
            ]
            os.environ["NUMBA_CACHE_DIR"] = folder
            print(f"\nWith the first compilation, the start takes {start_up():.0f} s.")
    print_targets("Node targets", targets)


if __name__ == "__main__":
    main()
