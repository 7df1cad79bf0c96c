"""The rules of the input, case by case."""

import math

import numpy as np
import pytest
from sending import Robot, clear, described, gone, lines, route, sphere, trajectory

from map_clustering_ros import read_map
from map_clustering_ros.core.graph import map_graph as limits
from map_clustering_ros.ros.clustering_node.marker_layout import LINE_STRIP


def row(count, y=0, ns="poses"):
    return [sphere(landmark, (landmark, y), ns) for landmark in range(count)]


def walk(count, seed):
    headings = np.random.default_rng(seed).normal(0, 0.3, count).cumsum()
    return (0.5 * np.column_stack((np.cos(headings), np.sin(headings))).cumsum(axis=0)).tolist()


@pytest.mark.parametrize("route_first", [False, True])
@pytest.mark.parametrize(
    ("topic", "ns", "routes_ns"), [("landmarks", "other", "other"), ("routes", "poses", "routes")]
)
def test_a_route_never_joins_the_landmarks_that_took_its_own_ids(
    robot, topic, ns, routes_ns, route_first
):
    robot.send(*row(30), route(0, 1))
    messages = [row(30, 9, ns), [route(29, 2, ns=routes_ns)]]
    for markers in messages[:: -1 if route_first else 1]:
        robot.send(*markers, topic=topic)
    robot.restart()
    robot.send(route(28, 3, ns=routes_ns), topic=topic)
    assert (robot.routes(), robot.graph.position(5)) == ({(0, 1)}, (5, 0, 0))
    assert "its landmark 3 was refused" in robot.refusals[-1]
    robot.send(route(4, 5))
    assert robot.routes() == {(0, 1), (4, 5)}


def test_a_route_in_the_message_of_a_refused_landmark_is_refused_with_it(robot):
    robot.send(*row(3))
    robot.send(*row(3, 9, "other"), route(0, 2, ns="other_routes"))
    assert robot.routes() == set()


def test_a_line_never_takes_a_landmarks_place(robot):
    drawn = [lines(each, [(each, 0), (each + 1, 0)], "poses") for each in (0, 1)]
    robot.send(*row(3), *drawn)
    robot.send(*drawn)
    assert (len(robot.graph), len(robot.refusals)) == (3, 4)
    assert "a landmark has that id" in robot.refusals[0]


def test_what_two_topics_give_stays_while_either_does(robot):
    for topic in ("landmarks", "routes"):
        robot.send(*row(2), route(0, 1), topic=topic)
    robot.restart()
    robot.send(clear(), topic="routes")
    assert (len(robot.graph), robot.routes(), robot.refusals) == (2, {(0, 1)}, [])
    robot.send(clear())
    assert len(robot.graph) == 0


def test_the_first_on_a_spot_gets_the_route_and_the_others_are_tied_to_it(robot):
    poses = [sphere(0, (0, 0)), *(sphere(each, (1, 0)) for each in (7, 5, 6))]
    robot.send(*poses, lines(0, [(0, 0), (1, 0)]))
    robot.restart()
    robot.send(clear(), *poses, lines(0, [(0, 0), (1, 0)]))
    assert robot.routes() == {(0, 7), (5, 7), (6, 7)}
    robot.send(gone(poses[1]))
    assert (robot.routes(), robot.map.store.waiting_routes) == ({(0, 5), (5, 6)}, 0)
    robot.send(clear(), poses[0], poses[2], sphere(6, (2, 0)), lines(0, [(0, 0), (1, 0)]))
    assert robot.routes() == {(0, 5)}


def test_ten_thousand_landmarks_on_one_spot_need_as_many_routes_and_no_more(robot):
    for landmark in range(10_000):
        robot.queue(sphere(landmark, (1, 1)), lines(landmark, [(1, 1), (1, 1)]))
    robot.serve()
    assert (len(robot.graph), robot.graph.route_count) == (10_000, 9999)


def test_a_point_that_a_line_had_still_means_its_landmark_after_a_move(robot):
    robot.send(*row(3), lines(0, [(0, 0), (1, 0)], kind=LINE_STRIP))
    robot.send(sphere(1, (1, 5)), lines(0, [(0, 0), (1, 0), (2, 0)], kind=LINE_STRIP))
    assert robot.routes() == {(0, 1), (1, 2)}


def test_routes_beyond_the_limit_on_waiting_are_refused_and_others_are_not(robot, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING_ROUTES", 2)
    routes = [route(0, end) for end in (7, 8, 9, 1)]
    robot.send(*row(3), *routes, lines(0, [(2, 0), (3, 0)]), lines(1, [(1, 0), (2, 0)]))
    assert (robot.graph.route_count, robot.map.store.waiting_routes) == (2, 2)
    assert robot.refusals == ["at most 2 routes may wait for their ends"] * 2


def test_another_map_with_the_same_ids_is_archived_first_and_only_once(robot):
    first, second = walk(300, 0), walk(320, 1)
    for positions in (first, second, first, second, first):
        robot.send(clear(), *trajectory(positions))
    assert sorted(len(read_map(each)) for each in robot.archives()) == [300, 320]
    assert described(robot.graph) in [described(read_map(each)) for each in robot.archives()]


@pytest.mark.parametrize("seed", range(5))
def test_a_loop_closure_and_a_parked_robots_noise_are_no_other_map(robot, seed):
    rng, positions = np.random.default_rng(seed), np.array(walk(300, seed))
    steps = np.diff(positions, axis=0) @ [1, 1j] * np.exp(1j * np.linspace(0, math.pi / 6, 299))
    closed = np.column_stack((steps.real, steps.imag)).cumsum(axis=0)
    for each in (positions, closed):
        robot.send(clear("poses"), *trajectory(each.tolist()))
    assert robot.archives() == []
    parked = Robot(robot.path.with_name("parked.db"))
    for _ in range(3):
        parked.send(clear(), *trajectory(rng.normal(0, 0.03, (100, 2)).tolist()))
    parked.map.close()
    assert parked.archives() == []
