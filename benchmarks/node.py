"""Time the node over real DDS, beside an rclpy echo and an empty subscriber."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from echo import BURST
from peers import Target, print_header, print_row, print_targets, timed
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros import MapGraph, cluster, write_map
from map_clustering_ros.core.clusterer import warm_up
from map_clustering_ros.ros.demo import Demo, private_network
from map_clustering_ros.ros.discoveries import landmark_marker, point_of
from map_clustering_ros.ros.map_publisher.node import markers_of
from map_clustering_ros.ros.qos import LATCHED, STREAM
from map_clustering_ros.simulation.discovery import arrivals
from map_clustering_ros.simulation.maps import town

RATE, ARRIVALS = 20, 400


@contextmanager
def started(**parameters: object) -> Iterator[Demo]:
    with private_network(), Demo(**parameters) as bench:
        bench.wait_for_node()
        bench.has_published(0)
        yield bench


def pause(bench: Demo, seconds: float) -> None:
    end = time.monotonic() + seconds
    bench.until(lambda: time.monotonic() > end)


def call(bench: Demo, service: str) -> float:
    """The seconds that a Trigger service takes."""
    client = bench.node.create_client(Trigger, f"map_clustering/{service}")
    bench.until(client.service_is_ready)
    start, future = time.perf_counter(), client.call_async(Trigger.Request())
    bench.until(future.done)
    assert future.result().success, future.result().message
    bench.node.destroy_client(client)
    return time.perf_counter() - start


def start_peer(bench: Demo) -> None:
    namespace = f"__ns:={bench.node.get_namespace()}"
    peer = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("echo.py"), "--ros-args", "-r", namespace]
    )
    bench.callback(peer.wait)
    bench.callback(peer.terminate)


def cpu_seconds(bench: Demo) -> float:
    fields = Path(f"/proc/{bench.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def latencies(size: int, folder: Path) -> tuple[float, float, float, float]:
    """Our median and 99th percentile, the echo's median, and the share of a core when idle."""
    graph = town(size + ARRIVALS)
    steps = arrivals(graph)[size:]
    for step in steps:
        graph.remove_landmark(step.landmark)
    write_map(cluster(graph, effort="quick"), folder / "first.json")
    files = {"map_file": str(folder / "first.json"), "state_file": str(folder / f"{size}.db")}
    with started(export_file=str(folder / "out.json"), **files) as bench:
        start_peer(bench)
        node, echoes, echo_seconds, pictures = bench.node, [], [], []
        node.create_subscription(MarkerArray, "echo_out", echoes.append, STREAM)
        to_echo, start = node.create_publisher(MarkerArray, "echo_in", STREAM), time.perf_counter()
        node.create_subscription(
            MarkerArray,
            "map_clustering/markers",
            lambda data: pictures.append(len(data)),
            LATCHED,
            raw=True,
        )
        bench.until(lambda: pictures)
        first_picture = time.perf_counter() - start
        bench.until(to_echo.get_subscription_count)
        pause(bench, 2)
        for step, _ in zip(steps, bench.discover(steps), strict=True):
            pause(bench, 0.5 / RATE)
            message, start = MarkerArray(markers=markers_of(step)), time.perf_counter()
            to_echo.publish(message)
            bench.until(lambda: len(echoes) > len(echo_seconds))
            echo_seconds.append(time.perf_counter() - start)
            pause(bench, 0.5 / RATE)
        figures = (*np.percentile(bench.seconds, (50, 99)), np.median(echo_seconds))
        services = call(bench, "recluster"), call(bench, "export")
        pause(bench, 8 + size / 3000)  # Until the population and the picture are up to date.
        used = cpu_seconds(bench)
        pause(bench, 5)
        idle = (cpu_seconds(bench) - used) / 5
    resume = min(start_up(**files) for _ in range(3))
    seconds = (f"{each:.2f}" for each in (first_picture, *services, resume))
    print_row(
        f"{size:,}",
        *(f"{1000 * each:.2f}" for each in figures),
        *seconds,
        f"{pictures[-1] / 1e6:.1f}",
    )
    return (*figures, idle)


def burst_rate() -> float:
    """How fast the node absorbs a burst, over how fast an empty subscriber does."""
    messages = [
        serialize_message(MarkerArray(markers=[landmark_marker(each, divmod(each, 100))]))
        for each in range(BURST)
    ]
    with started() as bench:
        start_peer(bench)
        full, seconds = [], []
        bench.node.create_subscription(Empty, "sink_full", full.append, STREAM)
        for topic, is_done in (
            ("sink", lambda: full),
            ("landmarks", lambda: len(bench.assignments.cluster_of) == BURST),
        ):
            publisher = bench.node.create_publisher(MarkerArray, topic, STREAM)
            bench.until(publisher.get_subscription_count)
            pause(bench, 1)
            start = time.perf_counter()
            for message in messages:
                publisher.publish(message)
            bench.until(is_done)
            seconds.append(time.perf_counter() - start)
    return seconds[0] / seconds[1]


def snapshot_of(graph: MapGraph, shift: float = 0.0) -> bytes:
    """A map as slam_toolbox draws it."""
    at = {each: np.add(graph.position(each), (shift, 0, 0)) for each in graph}
    edges = Marker(ns="edges", type=Marker.LINE_LIST)
    edges.points = [point_of(at[end]) for route in graph.routes() for end in route[:2]]
    spheres = [landmark_marker(each, position) for each, position in at.items()]
    return serialize_message(
        MarkerArray(markers=[Marker(action=Marker.DELETEALL), *spheres, edges])
    )


def snapshot_costs() -> tuple[float, float]:
    """From sending to the update, over deserializing: for one new pose, and for a loop closure."""
    graph, ratios = town(10_000), []
    with started() as bench:
        for extra, shift in enumerate((0, 0, 0, 0, 0, 0, 1, 2, 3), len(graph)):
            graph.add_landmark(extra, (extra, 9000))
            data, revision = snapshot_of(graph, shift), bench.assignments.revision
            bare = timed(lambda: deserialize_message(data, MarkerArray), 1)  # noqa: B023
            start = time.perf_counter()
            bench.publisher.publish(data)
            bench.until(lambda: bench.assignments.revision > revision)  # noqa: B023
            ratios.append((time.perf_counter() - start) / bare)
            pause(bench, 1)
    return float(np.median(ratios[1:6])), float(np.median(ratios[6:]))


def start_up(**parameters: object) -> float:
    """Where Fast DDS loses a greeting, this includes 3 s of waiting for the next."""
    start = time.perf_counter()
    with private_network(), Demo(**parameters) as bench:
        bench.publisher.publish(MarkerArray(markers=[landmark_marker(0, (0, 0))]))
        bench.until(lambda: bench.has_published(0))
        return time.perf_counter() - start


def main() -> None:
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        milliseconds = "Median ms", "99th ms", "Echo ms"
        seconds = "First picture s", "Recluster s", "Export s", "Resume s"
        print_header("The node", "Landmarks", *milliseconds, *seconds, "Picture MB")
        median, high, echo, idle = latencies(10_000, Path(folder))
        large_median, *_ = latencies(100_000, Path(folder))
        few, closure = snapshot_costs()
        starts = [start_up() for _ in range(9)]
        targets: list[Target] = [
            ("median at 10,000 over the echo's", median / echo, 3, False),
            ("99th percentile at 10,000, ms", 1000 * high, 25, False),
            ("median at 100,000 over 10,000", large_median / median, 1.5, False),
            ("burst of 10,000: rate over an empty subscriber's", burst_rate(), 0.5, True),
            ("snapshot of 10,000, one new, over deserializing", few, 1.5, False),
            ("idle, % of a core", 100 * idle, 2, False),
            ("start to first assignment, median of 9, s", np.median(starts), 3, False),
        ]
        os.environ["NUMBA_CACHE_DIR"] = folder
        targets.append(("the same with the first compilation, s", start_up(), 60, False))
    print_targets("Node targets", targets)
    print(f"\nA snapshot that moves all 10,000 poses takes {closure:.1f} times its deserializing.")
    print(f"The slowest start took {max(starts):.1f} s.")


if __name__ == "__main__":
    main()
