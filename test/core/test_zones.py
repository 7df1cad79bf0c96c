"""Starts, events, the cluster graph and the cluster at a point."""

import json
import math
import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from reference import assert_sound
from shapely.geometry import Point, shape

from map_clustering_ros import MapClusterer, MapError, cluster, score, write_map
from map_clustering_ros.cli import main
from map_clustering_ros.core.start import RepairWarning
from map_clustering_ros.simulation.maps import mesh, town


def plain_cluster_at(result, point):
    graph = nx.Graph(result.to_networkx())
    position = dict(graph.nodes(data="pos"))
    distances = {each: math.dist(at[: len(point)], point) for each, at in position.items()}
    nearest = min(distances, key=distances.get)
    lengths = [math.dist(position[nearest], position[other]) for other in graph[nearest]]
    is_inside = distances[nearest] <= max(2, 3 * np.mean(lengths or [0]))
    return result.assignment[nearest] if is_inside else None


@pytest.mark.parametrize("seed", range(8))
def test_events_and_points_follow_random_edits(seed):
    rng, ids, seen, known = random.Random(seed), set(), set(), {}
    live = MapClusterer(cluster_size=4, place_radius=seed % 2 / 2)
    live.add_landmark(-1, (0, -9))
    for _ in range(80):
        for _ in range(rng.choice((1, 2, 30))):
            one, roll = rng.randrange(60), rng.random()
            if roll < 0.45:
                live.add_landmark(one, (one / 2 + rng.random(), rng.random(), rng.random()))
            elif roll < 0.85:
                live.add_route(one, one + rng.randrange(1, 3))
            else:
                live.remove_landmark(one)
        point = (rng.uniform(-5, 35), rng.uniform(-3, 5), 1.0)[: rng.choice((2, 3))]
        answer, change, result = live.cluster_at(point), live.update(), live.clustering()
        assert answer == result.cluster_at(point) == plain_cluster_at(result, point)
        now = result.assignment
        for kind, cluster_id, related in change.events:
            if kind == "created":
                assert cluster_id not in seen
                assert set(related) <= {known.get(e) for e in now if now[e] == cluster_id}
                ids.add(cluster_id)
            else:
                assert set(related) <= {now.get(e) for e in known if known[e] == cluster_id}
                ids.remove(cluster_id)
        assert ids == set(now.values())
        seen, known = seen | ids, now


def test_a_split_and_a_merge_name_the_other_cluster():
    live = MapClusterer(mesh(10, 1))
    assert live.update().events == [("created", 0, ())]
    live.remove_route(2, 3)
    assert live.update().events == [("created", 1, (0,))]
    live.add_route(2, 3)
    assert live.update().events == [("retired", 1, (0,))]


def test_a_point_is_found_after_more_edits_than_are_kept_beside_the_tree():
    live = MapClusterer(mesh(50, 50))
    assert live.cluster_at((-3.5, 0)) is None
    for landmark in range(2500):
        live.add_landmark(landmark, np.add(live.graph.position(landmark), (-3, 0, 0)))
    assert live.cluster_at((-3.5, 0)) == live.cluster_of(0)
    assert MapClusterer().cluster_at((0, 0)) is None
    with pytest.raises(MapError, match="a point is 2 or 3 finite numbers"):
        live.cluster_at((math.nan, 0))


@pytest.mark.parametrize("place_radius", [0, 0.3])
def test_a_start_is_kept_as_it_is_and_new_ids_come_after_it(place_radius):
    start = {landmark: 70 if landmark < 5 else 7 for landmark in range(40)}
    live = MapClusterer(mesh(40, 1), start=start, place_radius=place_radius)
    change = live.update()
    assert (change.assignment, len(change.events)) == (start, 2)
    live.add_landmark(99, (0, 99))
    assert live.update().assignment == {99: 71}


def test_a_start_may_have_names_gaps_and_ids_as_text():
    start = {"0": "3", 1: 3, 2: "hall", 3: "hall", 500: 9}
    result = MapClusterer(mesh(100, 1), start=start).clustering()
    assert [result.assignment[landmark] for landmark in range(4)] == [3, 3, 10, 10]
    assert len(result.clusters.ids) == 5
    assert_sound(result)


def test_a_start_that_breaks_a_guarantee_is_repaired_and_says_so():
    start = dict(enumerate([1] * 6 + [2] * 4 + [1] * 2))
    with pytest.warns(RepairWarning, match="2 of the start's landmarks"):
        result = MapClusterer(mesh(12, 1), start=start).clustering()
    assert list(result.assignment.values()) == [1] * 6 + [2] * 4 + [3] * 2


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ([0, 0], "cannot be a list"),
        ({0: None}, "None"),
        ({0: [1]}, "for a cluster"),
        ({"a": 1}, "no landmark"),
    ],
)
def test_a_bad_start_is_named(start, cause):
    with pytest.raises(MapError, match=cause):
        cluster(mesh(2, 1), start=start)


@pytest.mark.parametrize("engine", ["memetic", "classic"])
def test_a_whole_map_run_improves_its_start_and_keeps_most_ids(engine):
    graph = town(600)
    start = {k: v + 100 for k, v in cluster(graph, effort="quick").assignment.items()}
    result = cluster(graph, start=start, engine=engine)
    assert result.fitness.total >= score(graph, start).total
    assert len(set(result.assignment.values()) & set(start.values())) >= 17
    assert_sound(result)


def test_the_command_starts_from_a_table_and_tells_of_repairs(tmp_path, capsys):
    site, table, out = (str(tmp_path / name) for name in ("site.json", "start.csv", "out.csv"))
    write_map(cluster(mesh(6, 1)), site)
    (tmp_path / "start.csv").write_text("id,cluster\n0,8\n1,8\n2,8\n3,9\n4,9\n5,8\n")
    assert main(["cluster", site, "--start", table, "--cluster-size", "3", "-o", out]) == 0
    assert "1 of the start's landmarks" in capsys.readouterr().err
    assert np.loadtxt(out, int, delimiter=",", skiprows=1, usecols=1).tolist() == [8] * 3 + [9] * 3


@pytest.mark.parametrize("graph", [town(500), mesh(12, 12), mesh(90, 1), mesh(1, 1)], ids=str)
def test_the_cluster_graph_has_every_gateway_and_polygons_that_do_not_overlap(graph):
    result = cluster(graph, cluster_size=4 if len(graph) == 90 else 20)
    for number, level in enumerate(result.levels):
        zones, owner = result.cluster_graph(number), level.assignment
        cut = {frozenset(r[:2]) for r in graph.routes() if owner[r.start] != owner[r.end]}
        gateways = [(a, b, g) for a, b, own in zones.edges(data="gateways") for g in own]
        assert {frozenset(each[2]) for each in gateways} == cut
        assert all([owner[end] for end in ends] == sorted((a, b)) for a, b, ends in gateways)
        assert all(owner[goal] == each for each, goal in zones.nodes(data="goal"))
        polygons = dict(zones.nodes(data="polygon"))
        assert all(polygons[owner[each]].contains(Point(graph.position(each))) for each in graph)
        for one, other in combinations(polygons.values(), 2):
            assert one.is_valid
            assert one.intersection(other).area < 1e-9 * one.area


def test_each_floor_has_its_whole_ground():
    graph = mesh(5, 5)
    for start, end, *_ in list(graph.routes()):
        for each in (start, end):
            graph.add_landmark(100 + each, np.add(graph.position(each), (0.3, 0.3, 3)))
        graph.add_route(100 + start, 100 + end)
    lower, upper = dict(cluster(graph).cluster_graph().nodes(data="polygon")).values()
    assert lower.area == pytest.approx(upper.area)
    assert lower.intersection(upper).area > 20


def test_a_plan_to_a_cluster_ends_at_its_goal():
    live = MapClusterer(town(200))
    result = live.clustering()
    for each, goal in result.cluster_graph().nodes(data="goal"):
        assert live.plan_to_cluster(0, each).landmarks[-1] == goal
        assert result.plan_to_cluster(0, each).landmarks[-1] == goal
    for missing in (99, -1, "hall"):
        with pytest.raises(MapError, match="there is no cluster"):
            live.plan_to_cluster(0, missing)


def test_the_command_writes_the_zones(tmp_path):
    site, out = str(tmp_path / "site.json"), tmp_path / "zones.geojson"
    write_map(cluster(mesh(6, 1)), site)
    assert main(["cluster", site, "--cluster-size", "3", "--zones", str(out)]) == 0
    *zones, gateway = json.loads(out.read_text())["features"]
    assert sorted(each["properties"]["goal"] for each in zones) == [[1, 0, 0], [4, 0, 0]]
    assert shape(zones[0]["geometry"]).distance(shape(zones[1]["geometry"])) < 1e-9
    assert sorted(gateway["properties"]["landmarks"]) == [2, 3]
