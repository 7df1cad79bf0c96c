import math
import random
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from driving import HAIRPIN, HAIRPIN_WALLS, crosses, pose_at, poses_along, scan_at

from map_clustering_ros.extraction.history import History
from map_clustering_ros.extraction.pairing import Moment
from map_clustering_ros.extraction.place_ids import IDS, PlaceIds
from map_clustering_ros.extraction.recorded_places import News
from map_clustering_ros.extraction.recorder import Recorder
from map_clustering_ros.extraction.settings import RecorderSettings
from map_clustering_ros.simulation.floor_plan import centre_of, read_floor_plan
from map_clustering_ros.simulation.tour import plan_tour

FLAT = read_floor_plan(Path(__file__).parents[2] / "worlds" / "flat.txt")
SQUARE = [(0, 0), (4.4, 0), (4.4, 4.4), (0, 4.4), (0, 0)]


@pytest.fixture(autouse=True)
def seeded_ids(monkeypatch):
    monkeypatch.setattr("secrets.choice", random.Random(0).choice)


class Robot:
    def __init__(self, first_id=None, **settings):
        self.warnings, self.graph = {}, nx.Graph()
        ids = PlaceIds(first_id)
        self.recorder = Recorder(RecorderSettings(**settings), ids, self.warnings.__setitem__)

    def drive(self, poses, scan=lambda pose: None):
        for pose in poses:
            self.recorder.record(Moment(pose, scan(pose), pose))
        news = self.recorder.places.take_news()
        self.graph.add_nodes_from((place, {"pos": pos}) for place, pos in news.places.items())
        self.graph.add_edges_from(news.routes)
        return self.graph

    def positions(self):
        return [position for _, position in self.graph.nodes("pos")]

    def routes_through(self, walls):
        at = self.graph.nodes("pos")
        return [(at[a], at[b]) for a, b in self.graph.edges if crosses(at[a], at[b], walls)]

    def hear_map(self, graph):
        positions = np.array([pos for _, pos in graph.nodes("pos")], np.float32).reshape(-1, 3)
        self.recorder.follow_map(np.array(graph, int), positions)


@pytest.mark.parametrize(("spacing", "step"), [(1, 0.01), (1, 0.5), (0.25, 1.0), (5, 0.1)])
def test_places_keep_their_spacing_whatever_the_rate_of_poses(spacing, step):
    robot = Robot(0, spacing=spacing)
    graph = robot.drive(poses_along([(0, 0), (21, 0)], step))
    gaps = np.diff([x for x, _, _ in robot.positions()]) / spacing
    assert 0.99 <= gaps.min() <= gaps.max() <= 1.1
    assert list(graph.edges) == [(place, place + 1) for place in range(len(graph) - 1)]


def test_a_loop_closes_and_further_laps_add_nothing():
    robot = Robot()
    size = len(robot.drive(poses_along(SQUARE)))
    laps = np.array(SQUARE * 3) + np.array([0.1, -0.1])
    graph = robot.drive(poses_along(laps, start=200))
    assert len(graph) == size
    assert len(nx.cycle_basis(graph)) == 1


def test_without_a_laser_a_route_cuts_no_corner_and_the_next_lane_is_no_revisit():
    robot = Robot()
    assert nx.is_tree(robot.drive(poses_along(HAIRPIN)))
    assert not robot.routes_through(HAIRPIN_WALLS)


@pytest.mark.parametrize(("spacing", "gap"), [(1, 0.32), (1, 0.45), (0.3, 0.32), (4, 1.5)])
def test_without_a_laser_a_place_behind_a_wall_is_no_revisit(spacing, gap):
    robot, hairpin = Robot(spacing=spacing), [(0, 0), (9.4, 0), (9.4, gap), (0, gap)]
    graph = robot.drive(poses_along(hairpin + hairpin[-2::-1]))
    assert not robot.routes_through([((-2, gap / 2), (9.2, gap / 2))])
    assert nx.is_connected(graph)


def test_laps_that_never_repeat_stop_adding_places():
    robot, noise = Robot(), np.random.default_rng(0)
    corners = np.array([(0, 0), (2, 0), (2, 1), (0, 1)] * 60) + noise.uniform(-0.2, 0.2, (240, 2))
    size = len(robot.drive(poses_along(corners[:121], 0.5)))
    assert len(robot.drive(poses_along(corners[120:], 0.5, start=1000))) <= size + 1 < 20


@pytest.mark.parametrize("seed", range(16))
def test_any_laser_gives_a_connected_map_with_no_route_through_a_wall(seed):
    random = np.random.default_rng(seed)
    x, y, turn = *random.uniform(-0.12, 0.12, 2), random.uniform(-3, 3)
    mount = (x, y, 0.2, random.choice([0, math.pi]), 0, turn)
    laser = (mount, random.choice([90, 180, 270, 360]), random.random() < 0.5)
    spacing, step = random.choice([0.7, 1, 1.5, 2.5]), random.choice([0.1, 0.25, 0.5])
    corners = np.array([centre_of(cell) for cell in plan_tour(FLAT)])
    corners += random.uniform(-0.4, 0.4, corners.shape)

    def faulty_scan(pose):
        scan = scan_at(pose, FLAT.walls, *laser)
        scan.ranges[:] += random.normal(0, 0.01, len(scan.ranges))
        faults = random.random(len(scan.ranges)) < 0.05
        scan.ranges[faults] = random.choice([np.nan, np.inf, -np.inf, 0, 99], faults.sum())
        return scan if random.random() < 0.8 else None

    robot = Robot(laser_pose=mount, spacing=spacing, require_scan=True)
    graph = robot.drive(poses_along(corners, step), faulty_scan)
    assert not robot.routes_through(FLAT.walls)
    assert nx.is_connected(graph)
    assert len(graph) < 1.3 * 0.75 * len(corners) / min(spacing, 1)


def test_laps_of_a_building_stop_adding_places():
    robot, sizes = Robot(), []
    tour = [centre_of(cell) for cell in plan_tour(FLAT)]
    for lap in range(3):
        poses = poses_along(tour + tour[-2::-1], 0.25, start=1000 * lap)
        sizes.append(len(robot.drive(poses, lambda pose: scan_at(pose, FLAT.walls))))
    assert sizes[1] == sizes[2] <= 1.1 * sizes[0]


@pytest.mark.parametrize(
    ("walls", "crossings"),
    [
        ([], range(6)),
        ([((-2, 0.6), (5, 0.6))], [5]),
        ([((-2, 0.6), (1.5, 0.6)), ((2.5, 0.6), (5, 0.6))], [2, 5]),
    ],
    ids=["open", "wall", "door"],
)
def test_two_lanes_are_joined_where_they_see_each_other(walls, crossings):
    robot = Robot(sight_range=1.5)
    lanes = poses_along([(0, 0), (5.4, 0), (5.4, 1.2), (0, 1.2)])
    graph = robot.drive(lanes, lambda pose: scan_at(pose, walls))
    at = graph.nodes("pos")
    across = [(at[a], at[b]) for a, b in graph.edges if (at[a][1] > 0.6) != (at[b][1] > 0.6)]
    assert {int((a[0] + b[0]) / 2 + 0.4) for a, b in across} == set(crossings)
    assert not robot.routes_through(walls)


@pytest.mark.parametrize("reading", [np.nan, -np.inf, 0.0, 0.01, 7.0])
def test_failed_readings_prove_no_way(reading):
    def blind(pose):
        return scan_at(pose, [])._replace(ranges=np.full(360, reading))

    robot = Robot()
    assert nx.is_tree(robot.drive(poses_along(HAIRPIN), blind))
    assert not robot.routes_through(HAIRPIN_WALLS)


def test_a_laser_that_falls_silent_is_reported_and_walls_still_count():
    robot = Robot()
    first, *rest = poses_along([(0, 0), (5.4, 0), (5.4, 0.4), (0, 0.4)])
    wall = [((-2, 0.2), (5, 0.2))]
    robot.drive([first], lambda pose: scan_at(pose, wall))
    assert nx.is_tree(robot.drive(rest))
    assert not robot.routes_through(wall)
    assert "no scan" in robot.warnings


def test_floors_above_each_other_stay_apart():
    robot, lane = Robot(), poses_along([(0, 0), (4, 0)])
    robot.drive(lane, lambda pose: scan_at(pose, []))
    above = [pose_at(pose.stamp + 50, pose.position[0], 0, z=0.9) for pose in lane]
    assert nx.number_connected_components(robot.drive(above, lambda p: scan_at(p, []))) == 2


@pytest.mark.parametrize(
    ("stamp", "y", "cause"), [(200, 3, "max_step"), (103.05, 1.2, "max_speed"), (5, 1.2, "back")]
)
def test_a_jump_is_no_route(stamp, y, cause):
    robot = Robot()
    robot.drive(poses_along([(0, 0), (3, 0)]))
    graph = robot.drive(poses_along([(3, y), (6, y)], start=stamp))
    assert nx.number_connected_components(graph) == 2
    assert cause in robot.warnings["jump"]


def test_a_small_jump_through_a_wall_is_no_route():
    robot = Robot()
    poses = poses_along([(0, 0), (3, 0)]) + poses_along([(3, 0.6), (0, 0.6)], start=104)
    graph = robot.drive(poses, lambda pose: scan_at(pose, HAIRPIN_WALLS))
    assert nx.number_connected_components(graph) == 2
    assert "wall" in robot.warnings


def test_a_new_recorder_carries_on_with_the_known_places():
    known = Robot().drive(poses_along(SQUARE))
    robot = Robot()
    robot.hear_map(known)
    robot.drive(poses_along([*SQUARE, (-3.2, 0)]))
    new = {place: pos for place, pos in robot.graph.nodes("pos") if pos}
    assert new.keys().isdisjoint(known)
    assert [round(x) for x, _, _ in new.values()] == [-1, -2, -3]
    assert nx.is_connected(nx.compose(known, robot.graph))


@pytest.mark.parametrize(("walls", "places"), [([], 1), (HAIRPIN_WALLS, 2)])
def test_a_start_beside_a_known_place_waits_for_a_scan_to_tell(walls, places):
    robot = Robot(require_scan=True)
    robot.hear_map(Robot().drive([pose_at(1, 0, 0)]))
    robot.drive([pose_at(2 + tick / 50, 0, 0.6) for tick in range(9)])
    robot.drive([pose_at(2.2, 0, 0.6)], lambda pose: scan_at(pose, walls))
    assert len(robot.recorder.places.position_of) == places
    assert robot.recorder.place is not None


def test_a_lagging_map_removes_nothing_and_a_reset_removes_what_it_held():
    robot = Robot(0)
    graph = robot.drive(poses_along([(0.123456789, 0), (5.8, 0)]))
    places, before = robot.recorder.places, dict(graph.nodes("pos"))
    robot.hear_map(graph.subgraph([0, 1, 2]))
    assert places.position_of == before
    robot.hear_map(nx.Graph())
    news = places.take_news()
    assert (set(places.position_of), set(news.places)) == ({3, 4, 5}, {3, 4, 5})
    assert news.routes == [(3, 4), (4, 5)]


def test_ids_are_never_given_twice_nor_those_that_count_from_zero():
    taken = [{source.take() for _ in range(250)} for source in [PlaceIds() for _ in range(3)]]
    assert all(len(a | b) == 500 for a, b in combinations(taken, 2))
    assert 2**30 <= min(map(min, taken)) <= max(map(max, taken)) < 2**31


def test_ids_leave_a_run_of_known_ones_and_end_within_31_bits():
    assert PlaceIds(IDS[7]).take(known=IDS[5:9]) not in IDS[:1000]
    last = PlaceIds(IDS[-1])
    assert last.take() == IDS[-1]
    assert last.take() in IDS[:-1]


@pytest.mark.parametrize("has_laser", [False, True])
def test_two_recorders_that_learn_each_others_places_make_one_true_map(has_laser):
    walls, robots = [((-2, 0.2), (5, 0.2))], (Robot(), Robot())
    ways = [[(0, 0), (5.4, 0), (5.4, 0.4), (3, 0.4)], [(0, 0.4), (5.4, 0.4), (5.4, 0), (3, 0)]]
    shared, dropped = nx.Graph(), []
    for step in range(0, 90, 5):
        for robot, way in zip(robots, ways, strict=True):
            poses = poses_along(way)[step : step + 5]
            shared.update(robot.drive(poses, lambda p: scan_at(p, walls) if has_laser else None))
        for robot in robots:
            robot.hear_map(shared)
    for robot in robots:
        dropped += [place for place, position in robot.graph.nodes("pos") if position]
    at = shared.nodes("pos")
    assert sorted(dropped) == sorted(shared)
    assert not [(a, b) for a, b in shared.edges if crosses(at[a], at[b], walls)]
    assert nx.is_connected(shared)
    assert not any(robot.warnings for robot in robots)


def test_the_history_keeps_only_what_is_still_on_the_map():
    history, at = History(), {place: (place, 0, 0) for place in range(4)}
    history.add(News(dict(at), [(0, 1), (1, 2), (2, 3)]))
    assert history.shortened(at) is None
    assert history.shortened({}) is None  # A new node has yet to read it.
    assert history.shortened(at) is None
    history.add(News({3: at[3]}, [(3, 2)]))
    assert history.shortened(at) == News(at, [(0, 1), (1, 2), (2, 3)])
    del at[0], at[1]
    assert history.shortened(at) is None
    assert history.shortened(at) == News(at, [(2, 3)])
    assert history.shortened(at) is None


def test_places_that_were_dropped_before_a_late_map_are_joined_to_it():
    old = Robot().drive(poses_along([(0, 0), (6, 0)]))
    respawned = Robot()
    respawned.drive(poses_along([(5.4, 0), (0, 0)]))
    respawned.hear_map(old)
    assert nx.is_connected(nx.compose(old, respawned.drive([])))
    assert "twice" in respawned.warnings["late map"]
