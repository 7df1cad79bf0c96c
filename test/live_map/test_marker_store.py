"""The rules of the input without ROS: any order of delivery, saving, and limits."""

import random

import pytest

from map_clustering_ros import read_map
from map_clustering_ros.core.graph import map_graph as limits
from map_clustering_ros.live_map import deduplication as inbox
from map_clustering_ros.live_map.deduplication import Deduplicator, Grade
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.reports import Report, Verdict, link
from map_clustering_ros.live_map.settings import NodeSettings


def started(path, refusals=None, **settings):
    live_map = LiveMap(
        path, NodeSettings(**settings), print, ([] if refusals is None else refusals).append
    )
    live_map.start()
    return live_map


def described(graph):
    routes = {route[:3] if route.one_way else frozenset(route[:2]) for route in graph.routes()}
    return {landmark: graph.position(landmark) for landmark in graph}, routes


def random_report(rng, stamp, by_position):
    def point():
        return float(rng.randrange(4)), rng.choice((0.0, 0.0, 0.0005)), 0.0

    report = Report("landmarks", stamp)
    if rng.random() < 0.15:
        report.clear(rng.choice(("", "routes")))
        report.say("places", 0, point())
    for _ in range(rng.randrange(1, 5)):
        is_gone, (one, other) = rng.random() < 0.25, rng.sample(range(7), 2)
        match rng.randrange(3 if by_position else 2):
            case 0:
                report.say("places", one, Verdict.GONE if is_gone else point())
            case 1:
                report.say(
                    "routes",
                    link(one, other, rng.random() < 0.3),
                    Verdict.GONE if is_gone else Verdict.OPEN,
                )
            case 2:
                segments = frozenset((point(), point(), rng.random() < 0.3) for _ in range(3))
                report.say(
                    rng.choice(("routes", "places")), one, Verdict.GONE if is_gone else segments
                )
    return report


@pytest.mark.parametrize("seed", range(30))
def test_the_map_is_the_same_in_whatever_order_messages_come(tmp_path, seed):
    rng, maps = random.Random(seed), []
    reports = [random_report(rng, stamp, by_position=False) for stamp in range(1, 25)]
    for order in (reports, rng.sample(reports, len(reports))):
        live_map = started(tmp_path / f"{len(maps)}.db")
        for report in order:
            live_map.apply(report)
        maps.append(described(live_map.live.graph))
        live_map.close()
    assert maps[0] == maps[1]


@pytest.mark.parametrize("seed", range(20))
def test_the_file_always_holds_the_map_and_a_resumed_one_is_whole(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "state.db"
    live_map, known = started(path, cluster_size=3), {}
    for stamp in range(1, 60):
        live_map.apply(random_report(rng, stamp, by_position=True))
        for update in live_map.commit():
            known.update(
                zip(update.landmark_ids.tolist(), update.cluster_ids.tolist(), strict=True)
            )
        current, waiting = described(live_map.live.graph), live_map.store.waiting_routes
        assert described(read_map(path)) == current
        if stamp % 10 == 0:
            live_map.close()
            live_map = started(path, cluster_size=3)
            assert (described(live_map.live.graph), live_map.store.waiting_routes) == (
                current,
                waiting,
            )
            assert live_map.commit() == []
        assert live_map.live.clustering().assignment == {k: v for k, v in known.items() if v >= 0}

    live_map.apply(Report("landmarks", 99, cleared={""}))
    live_map.commit()
    assert (live_map.live.graph.slots, live_map.store.waiting_routes) == ({}, 0)
    for table in ("landmarks", "links", "anchors", "segments", "ties", "assignments"):
        assert not list(live_map.recorder.file.rows(table))
    live_map.close()


def test_ten_thousand_landmarks_on_one_spot_need_as_many_routes_and_no_more(tmp_path):
    live_map, spot = started(tmp_path / "state.db"), (1.0, 1.0, 0.0)
    for landmark in range(10_000):
        report = Report("landmarks", landmark + 1)
        report.say("places", landmark, spot)
        report.say("routes", landmark, frozenset([(spot, spot, False)]))
        live_map.apply(report)
    live_map.commit()
    assert (len(live_map.live.graph), live_map.live.graph.route_count) == (10_000, 9999)
    live_map.close()


def test_routes_beyond_the_limit_on_waiting_are_refused_and_others_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING_ROUTES", 2)
    refusals, report = [], Report("landmarks", 1)
    live_map, points = (
        started(tmp_path / "state.db", refusals),
        [(float(x), 0.0, 0.0) for x in range(4)],
    )
    for landmark in range(3):
        report.say("places", landmark, points[landmark])
    for end in (7, 8, 9, 1):
        report.say("routes", link(0, end), Verdict.OPEN)
    report.say("lines", 0, frozenset([(points[2], points[3], False)]))
    report.say("lines", 1, frozenset([(points[1], points[2], False)]))
    live_map.apply(report)
    assert (live_map.live.graph.route_count, live_map.store.waiting_routes) == (2, 2)
    assert refusals == ["at most 2 routes may wait for their ends"] * 2
    live_map.close()


def test_a_copy_that_overtook_is_held_for_the_one_that_comes_in_order(monkeypatch):
    box = Deduplicator({1}, lambda topic: {Grade.LATCHED})
    box.put("landmarks", Grade.LOSSY, 3, 3, b"third")
    assert box.take() == []
    for stamp, data in enumerate((b"applied before", b"second", b"third"), 1):
        box.put("landmarks", Grade.LATCHED, stamp, stamp, data)
    box.put("landmarks", Grade.RELIABLE, 3, 3, b"third")
    assert ([each.data for each in box.take()], box.is_holding) == ([b"second", b"third"], False)

    monkeypatch.setattr(inbox, "PATIENCE", -1)
    box = Deduplicator((), lambda topic: {Grade.RELIABLE})
    box.put("landmarks", Grade.LOSSY, 4, 4, b"its better copy never comes")
    assert len(box.take()) == 1
