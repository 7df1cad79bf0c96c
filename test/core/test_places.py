import math
import random
from dataclasses import astuple

import networkx as nx
import numpy as np
import pytest
from reference import distances_from_centre, members_of, plain_fitness
from scipy.spatial import cKDTree

from map_clustering_ros import MapClusterer, MapGraph, NoPathError, SettingsError, cluster, score
from map_clustering_ros.core.graph.places import SLACK
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import mesh, town


def founders_of(result):
    ids = list(result.graph)
    rows = result.layout.founders
    return dict(zip(ids, ids if rows is None else (ids[row] for row in rows), strict=True))


def assert_sound(result):
    """The guarantees hold with places, and the fitness is that of the graph of places."""
    graph, founder, settings = nx.Graph(result.to_networkx()), founders_of(result), result.settings
    position, assignment = dict(graph.nodes(data="pos")), result.assignment
    places = nx.Graph((founder[a], founder[b]) for a, b in graph.edges if founder[a] != founder[b])
    places.add_nodes_from((each, {"pos": position[each]}) for each in founder.values())
    for landmark, own in founder.items():
        assert assignment[landmark] == assignment[own] >= 0
        assert math.dist(position[landmark], position[own]) <= SLACK * settings.place_radius
    if settings.place_radius and places:
        tree = cKDTree([position[each] for each in places])
        assert not tree.query_pairs(0.999 * settings.place_radius / SLACK)
    by_place = {each: assignment[each] for each in places}
    assert all(nx.is_connected(places.subgraph(each)) for each in members_of(by_place).values())
    for members in members_of(assignment).values() if settings.max_radius else ():
        assert distances_from_centre(graph, members).max() <= settings.max_radius + 1e-8
    expected = plain_fitness(places, by_place, settings)
    assert astuple(result.fitness) == pytest.approx(expected, abs=1e-6)
    assert result.clusters.sizes.sum() == len(graph)


def laps(count, shift=lambda lap: (0.0, 0.0), poses=200):
    """A pose graph round a ring, half a metre a step, with no loop closures."""
    graph, radius = MapGraph(), poses * 0.5 / math.tau
    for pose in range(count * poses):
        angle, (x, y) = math.tau * pose / poses, shift(pose // poses)
        graph.add_landmark(pose, (x + radius * math.cos(angle), y + radius * math.sin(angle)))
        graph.add_route(pose, max(pose - 1, 0))
    return graph


def move_to(live, graph):
    for landmark in graph:
        live.add_landmark(landmark, graph.position(landmark))
    return live.update()


@pytest.mark.parametrize("seed", range(16))
def test_random_edits_and_settings_keep_the_guarantees(seed):
    rng, known, retired, detached = random.Random(seed), {}, set(), None

    def some_settings():
        return {
            "cluster_size": rng.choice((2, 5)),
            "place_radius": rng.choice((0, 0.5, 0.5, 0.8)),
            "max_radius": rng.choice((0, 0, 1.6, 3)),
        }

    live = MapClusterer(engine="classic" if seed == 0 else "memetic", **some_settings())
    for step in range(60):
        for _ in range(rng.choice((1, 3, 40))):
            one, other, roll = rng.randrange(70), rng.randrange(1, 4), rng.random()
            if roll < 0.45:
                live.add_landmark(one, (one % 20 / 2 + rng.gauss(0, 0.4), rng.gauss(0, 1)))
            elif roll < 0.8:
                live.add_route(one, one + other, rng.random() < 0.2)
            elif roll < 0.9:
                live.remove_landmark(one)
            else:
                live.remove_route(one, one + other)
        if step % 20 == 9:
            live.configure(**some_settings())
        elif step % 20 == 12:
            detached = live.detached_search()
            detached.configure(live.settings.changed(**some_settings()))
        elif step % 20 == 17:
            live.attach_search(detached)
        change, before = live.update(), set(known.values())
        known = {k: v for k, v in known.items() if k not in change.removed} | change.assignment
        result = live.clustering()
        assert result.assignment == known
        assert_sound(result)
        assert not retired & set(known.values())
        retired |= before - set(known.values())


def test_a_whole_map_a_replay_and_a_score_find_the_same_places():
    graph = laps(3, lambda lap: (0.11 * lap, 0.07 * lap))
    result, replay = cluster(graph, place_radius=0.3), Replay(MapClusterer(place_radius=0.3))
    list(replay.run(arrivals(graph)))
    assert_sound(result)
    assert founders_of(result) == founders_of(replay.live.clustering())
    assert score(graph, result.assignment, place_radius=0.3).total == pytest.approx(
        result.fitness.total
    )
    for each in cluster(graph, place_radius=0.3, alternatives=2, effort="quick").alternatives:
        assert_sound(each)


def test_a_second_lap_and_a_parked_robot_add_no_clusters():
    steps, replay = (
        arrivals(laps(2, lambda lap: (0.1 * lap, 0))),
        Replay(MapClusterer(place_radius=0.3)),
    )
    list(replay.run(steps[:200]))
    live, rng = replay.live, np.random.default_rng(0)
    clusters = live.clustering().clusters.ids.tolist()
    list(replay.run(steps[200:]))
    for pose in range(400, 3400):
        live.add_landmark(pose, steps[-1].position + rng.normal(0, 0.02, 3))
        live.add_route(pose - 1, pose)
        assert pose in live.update().assignment
    assert live.clustering().clusters.ids.tolist() == clusters


def test_places_merge_and_split_with_loop_closures_and_small_moves_do_neither():
    live = MapClusterer(laps(2, lambda lap: (0, 0), 300), place_radius=0.3)
    move_to(live, laps(2, lambda lap: (60 * lap, 0), 300))
    assert len(live.clustering().clusters.ids) == 20
    move_to(live, laps(2, lambda lap: (0.1 * lap, 0), 300))
    result = live.clustering()
    assert len(result.clusters.ids) == 10
    assert all(result.assignment[pose] == result.assignment[pose + 300] for pose in range(300))
    for shift in (0.29, 0.33, 0.27, 0.38, 0.1):
        assert not move_to(live, laps(2, lambda lap: (shift * lap, 0), 300)).assignment  # noqa: B023
        assert founders_of(live.clustering()) == founders_of(result)


@pytest.mark.parametrize("apart", [(0, 0.35, 0), (0, 0, 0.35)], ids=["wall", "floors"])
def test_lanes_further_apart_than_the_radius_stay_apart(apart):
    graph = mesh(40, 1, 0.1)
    for pose in range(40):
        graph.add_landmark(100 + pose, np.add(graph.position(pose), apart))
        graph.add_route(100 + pose, 100 + max(pose - 1, 0))
    assignment = cluster(graph, place_radius=0.3).assignment
    assert {assignment[pose] for pose in range(40)}.isdisjoint(
        assignment[100 + pose] for pose in range(40)
    )


def test_a_plan_takes_only_routes_that_were_given():
    graph = laps(2)
    for planner in (cluster(graph, place_radius=0.3), MapClusterer(graph, place_radius=0.3)):
        assert planner.plan(5, 205).landmarks == list(range(5, 206))
    graph.remove_route(199, 200)
    with pytest.raises(NoPathError):
        cluster(graph, place_radius=0.3).plan(5, 205)


def test_turning_places_on_repairs_the_clusters_and_keeps_ids_where_it_can():
    live = MapClusterer(laps(3))
    before = set(live.update().assignment.values())
    live.configure(place_radius=0.3)
    result = live.clustering()
    assert_sound(result)
    assert set(result.assignment.values()) < before
    assert result.fitness.total > cluster(laps(3), place_radius=0.3).fitness.total - 0.01

    live = MapClusterer(town(600))
    live.recluster()
    live.configure(place_radius=0.3)
    assert len(live.update().assignment) < 30


def test_a_place_must_fit_in_a_cluster():
    with pytest.raises(SettingsError, match=r"twice place_radius, 0\.6"):
        MapClusterer(place_radius=0.3, max_radius=0.5)


@pytest.mark.parametrize("place_radius", [0, 0.3, 0.8])
@pytest.mark.parametrize("kept", [2, 5])
def test_after_pruning_the_clustering_is_as_good_as_a_fresh_one(place_radius, kept):
    live = MapClusterer(laps(2, lambda lap: (0.2 * lap, 0), 1500), place_radius=place_radius)
    before = set(live.update().assignment.values())
    for pose in range(1, 2999, kept):
        live.remove_landmark(pose)
        live.add_route(pose - 1, pose + 1)
    result = live.clustering()
    assert_sound(result)
    assert (
        result.fitness.total > cluster(result.graph, place_radius=place_radius).fitness.total - 0.01
    )
    assert len(set(result.assignment.values()) - before) <= 0.1 * len(result.clusters.ids)
