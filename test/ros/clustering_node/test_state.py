"""Losing nothing: kills, resets, damaged files and full disks."""

import random
import resource
import sqlite3
from contextlib import closing

import pytest
from client import Client
from drawing import by_id, clear, line
from reference import assert_guarantees

from map_clustering_ros import cluster, read_map
from map_clustering_ros.formats import read_assignment
from map_clustering_ros.formats.state_file import read_rows
from map_clustering_ros.formats.state_tables import SavedMap
from map_clustering_ros.ros.discoveries import landmark_marker, removal
from map_clustering_ros.ros.map_publisher.node import markers_of
from map_clustering_ros.simulation.discovery import arrivals
from map_clustering_ros.simulation.maps import mesh, town


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def saved_genes(path):
    return SavedMap.of(read_rows(path)[1]).population


def test_twenty_kills_lose_nothing_that_was_published(stage, client):
    graph, rng = town(800), random.Random(0)
    steps, revisions = arrivals(graph), []
    for start in range(0, 800, 40):
        client.start(wait=start % 200 > 0)  # Now and then the kill comes while it starts.
        moment = start + rng.randrange(40)
        for index in range(start, start + 40):
            client.send(markers_of(steps[index]))
            if index < moment:
                stage.spin(rng.random() * 0.004)
            elif index == moment:
                stage.spin(rng.random() * (0.003 if start % 200 else 1.0))
                client.process.kill()
        stage.spin(0.1)
        if client.cluster_of:
            saved = {k: int(v) for k, v in read_assignment(client.state_file, graph).items()}
            ((revision,),) = query(
                client.state_file, "SELECT value FROM facts WHERE name = 'revision'"
            )
            assert saved.keys() >= client.cluster_of.keys()
            assert revision >= client.assignments.revision
            if revision == client.assignments.revision:
                assert saved == client.cluster_of
                revisions.append(revision)
    assert len(revisions) > 3
    client.start().settle()
    stage.until(lambda: len(client.cluster_of) == 800)
    assert_guarantees(cluster(graph).to_networkx(), client.cluster_of)
    assert len(client.routes()) == graph.route_count
    published = [update["revision"][0] for update in client.updates]
    assert published == sorted(set(published))


def test_a_restart_keeps_ids_handles_and_population_and_replays_no_history(stage, client):
    drawn = line((0, 0), (9, 9), (0, 0), (50, 50), ns="shortcuts")
    client.start(cluster_size=10)
    for step in arrivals(mesh(10, 10)):  # One by one, as only that breeds a population.
        client.send(markers_of(step))
        stage.until(lambda: step.landmark in client.cluster_of)  # noqa: B023
    client.settle(drawn, landmark_marker(200, (0, -1)))
    client.settle(removal(landmark_marker(200, (0, 0))))
    before = dict(client.cluster_of)
    stage.until(lambda: saved_genes(client.state_file).any(axis=1).sum() >= 10)
    client.process.kill()
    client.updates.clear()

    client.start(cluster_size=10).settle()
    assert (client.cluster_of, client.updates) == (before, [])
    assert "Resuming from" in client.process.log
    client.settle(landmark_marker(300, (50, 50)))
    assert client.routes() >= {(0, 99), (0, 300)}
    client.settle(removal(drawn), landmark_marker(400, (70, 70)))
    assert_guarantees(cluster(read_map(client.state_file)).to_networkx(), client.cluster_of)
    assert len(client.routes()) == 180
    assert client.cluster_of[400] > max(before.values())
    client.process.stop()

    client.start(max_radius=1.5)
    assert_guarantees(cluster(read_map(client.state_file)).to_networkx(), client.cluster_of, 1.5)


def test_without_a_state_file_each_run_records_to_a_new_one(stage):
    client = Client(stage, latched=False)
    for landmark in (1, 2):
        client.start(state_file="")
        stage.until(client.publishers["landmarks"].get_subscription_count)
        stage.spin(0.5)
        client.settle(landmark_marker(landmark, (0, 0)))
        client.process.stop()
        (path,) = (
            each
            for each in stage.folder.glob("map_clustering/*.db")
            if str(each) in client.process.log
        )
        assert list(read_map(path)) == list(client.cluster_of) == [landmark]


def test_a_reset_archives_the_map_and_numbers_go_on(stage, client):
    client.start().settle(*by_id(mesh(8, 8)))
    before, revision = dict(client.cluster_of), client.assignments.revision
    reply = client.trigger("reset")
    stage.until(lambda: not client.cluster_of and len(client.fulls[-1]) == 0)
    assert len(read_map(reply.message.split()[-1])) == 64
    client.process.kill()
    client.start().settle(landmark_marker(0, (0, 0), "world"))
    assert list(client.cluster_of) == [0]
    assert client.cluster_of[0] > max(before.values())
    assert client.assignments.revision > revision


def truncate(path):
    path.write_bytes(path.read_bytes()[:10_000])


def scribble(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xa5" * (len(content) - 4096))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (truncate, "corrupt"),
        (scribble, "corrupt"),
        (lambda path: path.write_text("my notes\n" * 50), "corrupt"),
        (lambda path: query(path, "PRAGMA user_version = 99"), "version 99"),
        (lambda path: query(path, "PRAGMA application_id = 0"), "not a state file"),
    ],
)
def test_a_file_that_cannot_be_used_is_reported_and_left_as_it_is(client, damage, cause):
    client.start().settle(*by_id(mesh(10, 10)))
    client.process.stop()
    damage(client.state_file)
    content = client.state_file.read_bytes()
    assert client.start(wait=False).process.popen.wait(30) == 2
    assert f"{client.state_file}: " in client.process.log
    assert cause in client.process.log
    assert client.state_file.read_bytes() == content


def test_two_nodes_cannot_share_a_file(stage, client):
    client.start()
    second = stage.start(
        "map_clustering_node", "-r", "__node:=second", state_file=client.state_file
    )
    assert second.popen.wait(30) == 2
    assert "another node is using" in second.log
    client.settle(landmark_marker(1, (0, 0)))
    assert list(read_map(client.state_file)) == [1]


def test_on_a_full_disk_it_clusters_on_says_so_and_catches_up(stage, client):
    def allow(size):  # Writes beyond it fail, as on a full disk.
        resource.prlimit(
            client.process.popen.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
        )

    client.start().settle(*by_id(mesh(5, 5)))
    allow(20_000)
    client.settle(*by_id(mesh(5, 20)))
    assert len(client.cluster_of) == 100
    assert "not being saved" in client.status(lambda status: status["level"] == 2)["message"]
    assert not client.trigger("reset").success
    assert len(read_map(client.state_file)) == 25
    client.settle(clear(), *by_id(mesh(2, 1)))
    allow(resource.RLIM_INFINITY)
    archive = client.status(lambda status: status["level"] == 0)["last_archive"]
    assert (len(read_map(archive)), len(read_map(client.state_file))) == (100, 2)
