"""Time the node beside a SLAM that sends its whole pose graph again and again, over real DDS."""

import sys
import time

import numpy as np
from peers import (
    Case,
    Target,
    parser_of,
    pose_graphs,
    print_header,
    print_row,
    print_targets,
    timed,
)
from rclpy.serialization import deserialize_message
from robot import ECHO, PUBLISHERS, Robot
from slam import Slam, check_against_rclpy
from std_msgs.msg import Empty
from visualization_msgs.msg import MarkerArray

PERIOD, POSES_PER_SNAPSHOT = 0.5, 2  # Those of a TurtleBot 4.
PACE_SNAPSHOTS, SNAPSHOTS_PER_CLOSURE = 60, 10
_RESERVE = 240  # Poses that come while it is measured.


def transport(robot: Robot, data: bytes, kind: str) -> float:
    """The median seconds until a subscriber that reads nothing has answered: the part of DDS."""
    peer, answers, seconds = robot.start(sys.executable, ECHO), [], []
    publisher = robot.node.create_publisher(MarkerArray, "unread", PUBLISHERS[kind])
    robot.node.create_subscription(Empty, "sink_full", answers.append, 10)
    robot.until(publisher.get_subscription_count)
    for _ in range(15):
        robot.pause(PERIOD / 2)
        start = time.perf_counter()
        publisher.publish(data)
        robot.until(lambda: len(answers) > len(seconds))
        seconds.append(time.perf_counter() - start)
    peer.terminate()
    robot.node.destroy_publisher(publisher)
    return float(np.median(seconds))


def one_by_one(robot: Robot, slam: Slam, closes_loop: bool) -> tuple[float, float]:
    """The median seconds until the update, and the node's mean processor time."""
    seconds, used = [], robot.cpu_seconds()
    for _ in range(15):
        if closes_loop:
            slam.close_loop()
        data = slam.advance()
        seconds.append(robot.send(slam.newest, data))
        robot.pause(PERIOD)
    return float(np.median(seconds)), (robot.cpu_seconds() - used) / len(seconds)


def ten_at_once(robot: Robot, slam: Slam) -> float:
    seconds = []
    for _ in range(3):
        snapshots = [slam.advance() for _ in range(10)]
        seconds.append(robot.send(slam.newest, *snapshots))
        robot.pause(PERIOD)
    return float(np.median(seconds))


def at_pace(robot: Robot, slam: Slam) -> tuple[float, float, float]:
    """The share of a core, the longest wait for an update, and the busier picture's bytes/s."""
    for sizes in robot.picture_bytes.values():
        sizes.clear()
    start, used, seconds = time.perf_counter(), robot.cpu_seconds(), []
    for number in range(1, PACE_SNAPSHOTS + 1):
        if number % SNAPSHOTS_PER_CLOSURE == 0:
            slam.close_loop()
        data = slam.advance(POSES_PER_SNAPSHOT)
        seconds.append(robot.send(slam.newest, data))
        robot.pause(start + number * PERIOD - time.perf_counter())
    elapsed = time.perf_counter() - start
    busiest = max(map(sum, robot.picture_bytes.values()))
    return (robot.cpu_seconds() - used) / elapsed, max(seconds), busiest / elapsed


def measure(case: Case, kind: str) -> list[Target]:
    slam = Slam(case.graph, len(case.graph) - _RESERVE)
    data = slam.advance()
    bare = timed(lambda: deserialize_message(data, MarkerArray))
    with Robot(PUBLISHERS[kind], place_radius=0.3) as robot:
        robot.wait_for_node()
        robot.send(slam.newest, data)
        robot.until(robot.watch("marker_updates").copy)
        robot.until(robot.watch("markers").copy)
        carried = transport(robot, data, kind)
        added, cpu = one_by_one(robot, slam, closes_loop=False)
        burst = ten_at_once(robot, slam)
        share, longest, rate = at_pace(robot, slam)
        moved, _ = one_by_one(robot, slam, closes_loop=True)
        assert robot.diagnostics()["landmarks"] == str(slam.poses)
    name = f"{case.name}, {kind}"
    print_row(
        name,
        *(f"{1000 * each:.0f}" for each in (bare, carried, added, cpu, burst, moved, longest)),
        f"{100 * share:.0f}",
        f"{rate / 1e6:.1f}",
    )
    targets = [
        (f"{name}: adds one, D over its delay", bare / added, 20, True),
        (f"{name}: adds one, D over processor time", bare / cpu, 15, True),
        (f"{name}: ten at once, over D", burst / bare, 1, False),
        (f"{name}: moves all, D over its delay", bare / moved, 4, True),
        (f"{name}: at pace, % of a core", 100 * share, 20, False),
        (f"{name}: at pace, MB/s of markers", rate / 1e6, 2, False),
    ]
    return targets if len(case.graph) >= 10_000 else []


def main() -> None:
    options, targets = parser_of(__doc__).parse_args(), list[Target]()
    check_against_rclpy()
    delays = (
        "D ms",
        "DDS",
        "Adds one",
        "Its processor time",
        "Ten at once",
        "Moves all",
        "Longest at pace",
    )
    print_header("Snapshots", "Map", *delays, "% of a core", "Markers MB/s")
    for case in pose_graphs(options, "intel", "manhattan3500", "city10000"):
        for kind in PUBLISHERS:
            targets += measure(case, kind)
    print_targets("Snapshot targets", targets)


if __name__ == "__main__":
    main()
