import pytest
from sending import clear, lines, sphere, trajectory

from map_clustering_ros import read_map
from map_clustering_ros.live_map import backlog


def straight(count, ns="poses"):
    return trajectory([(pose, 0) for pose in range(count)], ns)


def test_of_queued_snapshots_only_the_last_is_applied(robot):
    for count in range(20, 30):
        robot.queue(clear(), *straight(count))
        robot.queue(clear("doors"), sphere(100, (0, count), "doors"), topic="routes")
    robot.serve()
    assert (robot.backlog.skipped, len(robot.graph), robot.graph.route_count) == (18, 30, 28)


def test_no_snapshot_is_skipped_that_an_archive_needs(robot):
    robot.send(clear(), *straight(10))
    for count in (50, 60, 2, 40, 45):
        robot.queue(clear(), *straight(count))
    robot.serve()
    assert [len(read_map(each)) for each in robot.archives()] == [60]
    assert (robot.backlog.skipped, len(robot.graph)) == (2, 45)


@pytest.mark.parametrize(
    "later",
    [[lines(0, [(0, 0), (1, 0)], "poses_edges")], [*straight(4), sphere(4, (float("nan"), 0))]],
    ids=["interactive mode", "a bad marker"],
)
def test_a_snapshot_that_the_next_builds_on_is_applied(robot, later):
    robot.queue(clear(), *straight(5))
    robot.queue(clear(), *later)
    robot.serve()
    assert len(robot.graph) == 5


@pytest.mark.parametrize("parts", [1, 3])
def test_deleteall_and_the_graph_after_it_are_one_snapshot(robot, parts):
    markers = straight(29)
    robot.send(*markers)
    for _ in range(3):
        robot.queue(clear())
        for start in range(0, 30, 30 // parts):
            assert robot.serve(0.2) == []
            robot.queue(*markers[start : start + 30 // parts])
    assert (robot.serve(), robot.backlog.remaining(), robot.archives()) == ([], [], [])
    assert (len(robot.graph), robot.graph.route_count) == (29, 28)


def test_deleteall_alone_applies_after_a_second_also_across_a_restart(robot):
    robot.send(*straight(5))
    robot.queue(clear())
    robot.serve(0.9)
    robot.restart()
    assert len(robot.graph) == 5
    robot.serve(1.1)
    assert (len(robot.graph), len(read_map(robot.archives()[0]))) == (0, 5)


def test_beyond_the_limit_on_bytes_the_oldest_are_lost_and_counted(robot, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BYTES", 5000)
    for landmark in range(30):
        robot.queue(sphere(landmark, (landmark, 0)))
    robot.serve()
    assert 0 < robot.backlog.lost < 30
    assert list(robot.graph) == list(range(robot.backlog.lost, 30))
