"""The state file under a live map: restarts, mishaps, and the file of release 0.1.0."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree
from sending import Robot, clear, described, gone, lines, route, sphere, trajectory

from map_clustering_ros import MapError, read_map
from map_clustering_ros.formats import state_file
from map_clustering_ros.live_map import live_map
from map_clustering_ros.live_map.messages import Message
from map_clustering_ros.live_map.replica import Replica

RELEASED = Path(__file__).parents[1] / "formats/released"


def ring(count, laps=1):
    angles = np.linspace(0, 2 * np.pi * laps, count * laps, endpoint=False)
    return (
        count / 12 * np.column_stack((np.cos(angles), np.sin(angles))) + angles[:, None] / 500
    ).tolist()


def genes_of(robot):
    graph = robot.graph
    genes = robot.map.live.export(graph.present_slots()).genes.tolist()
    return dict(zip(graph, genes, strict=True))


@pytest.mark.parametrize("place_radius", [0.0, 0.3])
def test_a_restart_brings_back_clusters_places_and_population(tmp_path, place_radius):
    robot = Robot(tmp_path / "state.db", place_radius=place_radius)
    walk = np.random.default_rng(0).normal(0, 0.4, (400, 2)).cumsum(axis=0).tolist()
    for poses in range(300, 401):
        robot.send(*trajectory(walk[:poses]))
    robot.send(gone(sphere(50, ())))
    before = described(robot.graph), genes_of(robot), len(robot.map.live.state.graph)
    assert np.count_nonzero(list(before[1].values())) > 100
    assert robot.restart() == []
    assert (described(robot.graph), genes_of(robot), len(robot.map.live.state.graph)) == before
    robot.map.close()


def test_the_file_of_the_first_release_resumes_whole(tmp_path):
    path = Path(shutil.copy(RELEASED / "state_v1.db", tmp_path))
    with closing(sqlite3.connect(path)) as database:
        genes = {
            k: np.frombuffer(v, "<f4").tolist()
            for k, v in database.execute("SELECT * FROM population")
        }
        parents = sorted(database.execute("SELECT * FROM parents"))
    before = described(read_map(path))
    robot = Robot(path, cluster_size=4, population_size=4, snap_distance=0.01)
    for _ in range(2):
        live = robot.map.live
        expected = json.loads((RELEASED / "result_v1.json").read_text())["assignment"]
        expected["-1"] = expected.pop("dock")
        assert {str(k): v for k, v in live.clustering().assignment.items()} == expected
        assert (robot.map.revision, live.state.next_id, live.settings.stability) == (3, 20, 0.1)
        assert robot.map.store.waiting_routes == 2
        labels = np.array([genes_of(robot)[landmark] for landmark in genes])
        for keys, own in zip(np.transpose(list(genes.values())), labels.T, strict=True):
            assert len(set(own[keys < 0])) == np.count_nonzero(keys < 0) == len(set(own) - {0})
        levels = live.clustering().known_levels
        assert sorted((0, *pair) for pair in levels.parents[0].items()) == parents
        assert {mark.stamp for mark in robot.map.marks.by_row.values()} == {1001, 1002}
        assert described(read_map(path)) == before
        assert robot.restart() == []
    robot.send(clear("edges"))
    robot.send(clear(), topic="routes")
    assert robot.routes() == {(-1, 1000)}
    robot.map.close()


def test_turning_places_on_for_a_released_file_keeps_its_map_and_most_ids(tmp_path):
    path = Path(shutil.copy(RELEASED / "state_v1.db", tmp_path))
    robot = Robot(path, cluster_size=4, population_size=4, place_radius=0.3)
    near = cKDTree(list(described(robot.graph)[0].values())).query_pairs(0.3)
    assert (len(robot.graph), len(near), len(robot.map.live.state.graph)) == (45, 2, 43)
    assert len(robot.cluster_of) < 10
    robot.map.close()


@pytest.mark.parametrize("pattern", ["state.db", "state.db*", "state.db-wal"])
def test_a_deleted_file_is_written_again_whole(robot, pattern):
    robot.send(*trajectory(ring(600)), route(0, 700))
    for path in robot.path.parent.glob(pattern):
        path.unlink()
    robot.send(sphere(600, (0, 0)))
    robot.map.tidy_up(1)
    assert described(read_map(robot.path)) == described(robot.graph)
    assert robot.restart() == []
    assert (len(robot.graph), robot.map.store.waiting_routes) == (601, 1)


def test_the_file_stays_as_large_as_a_map_of_constant_size_needs(robot):
    sizes = []
    for number in range(1, 3001):
        message = Message("landmarks", None, 0.0, number, number, is_latched=True)
        robot.send(
            clear(),
            sphere(0, (0, 0)),
            sphere(1, (1, 0)),
            sphere(number + 1, (2, 0), f"n{number}"),
            lines(number, [(0, 0), (1, 0)]),
        )
        robot.map.apply(None, [message])
        if number % 1000 == 0:
            robot.restart()
            sizes.append(robot.path.stat().st_size)
    assert sizes[0] == sizes[-1]


def test_the_log_is_emptied_between_arrivals_long_before_a_commit_would_do_it(robot, monkeypatch):
    monkeypatch.setattr(state_file, "_LOG_PAGES", 100)
    size_when_new = robot.path.stat().st_size
    for landmark in range(100):
        robot.send(sphere(landmark, (landmark, 0)))
    assert robot.path.stat().st_size == size_when_new
    robot.map.tidy_up(0)
    assert robot.path.stat().st_size > size_when_new


def test_a_wrong_frame_does_not_stick_to_an_empty_file(tmp_path):
    robot = Robot(tmp_path / "state.db", map_frame="mpa")
    robot.map.apply(None, [Message("landmarks", b"", 0.0, 5, 1, is_latched=True)])
    robot.restart(map_frame="map")
    robot.send(sphere(0, (0, 0)) | {"header.frame_id": "map"})
    assert (len(robot.graph), robot.map.marks.by_row) == (1, {})
    with pytest.raises(MapError, match="frame 'map', not 'odom'"):
        robot.restart(map_frame="odom")


def test_a_missing_map_file_leaves_nothing_behind(tmp_path):
    with pytest.raises(MapError, match="No such"):
        Robot(tmp_path / "state.db", map_file=str(tmp_path / "none.json"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "setting", [{"cluster_size": 20}, {"place_radius": 0.3}, {"max_radius": 1.0}]
)
def test_arrivals_are_served_while_a_large_map_takes_a_new_setting(robot, setting):
    robot.send(*trajectory(ring(400, laps=2)))
    with ThreadPoolExecutor(1) as helper:
        for searching in robot.map.configure(robot.map.settings.changed(**setting), helper):
            assert len(robot.send(sphere(900, (0, 0)), route(900, 1), gone(sphere(5, ())))) < 50
            searching.result()
    robot.serve()
    result = robot.map.live.clustering()
    assert (result.settings, robot.cluster_of) == (
        result.settings.changed(**setting),
        result.assignment,
    )
    assert (900 in robot.cluster_of, 5 in robot.cluster_of) == (True, False)
    assert robot.restart() == []


def test_the_classic_engine_gives_way_on_a_map_that_outgrows_it(tmp_path, monkeypatch):
    monkeypatch.setattr(live_map, "MAX_CLASSIC_LANDMARKS", 20)
    robot = Robot(tmp_path / "state.db", engine="classic")
    engines = []
    for count in (20, 21):
        robot.send(*trajectory(ring(count)))
        engines.append(robot.map.live.settings.engine)
    robot.restart()
    assert [*engines, robot.map.live.settings.engine] == ["classic", "memetic", "memetic"]
    robot.map.close()


def test_a_replica_follows_edits_and_a_reset(tmp_path):
    robot, replica = Robot(tmp_path / "state.db", place_radius=0.3, cluster_size=4), Replica()
    commit = robot.map.commit

    def commit_and_follow():
        for update in (updates := commit()):
            replica.follow(update)
        return updates

    robot.map.commit = commit_and_follow
    for count in (100, 140, 90, 0, 30):
        if not count:
            robot.map.reset()
        robot.send(clear(), *trajectory(ring(count, laps=2)), route(0, 999))
        snapshot, layout = replica.snapshot(), robot.map.live.layout()
        assert snapshot.landmark_ids.tolist() == list(robot.graph)
        assert all(np.array_equal(*pair) for pair in zip(snapshot.layout, layout, strict=True))
    robot.map.close()
