import math
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from reference import assert_sound, members_of

from map_clustering_ros import MapClusterer, cluster
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import mesh, town


def replayed(graph, **settings):
    replay = Replay(MapClusterer(**settings))
    list(replay.run(arrivals(graph)))
    return replay


def edit_at_random(rng, live, positions, routes):
    landmark, roll = rng.randrange(60), rng.random()
    if roll < 0.35:
        # Rounding puts landmarks on one spot, and radii exactly at the limit.
        point = landmark % 8 + rng.gauss(0, 0.7), landmark // 8 + rng.gauss(0, 0.7), rng.random()
        positions[landmark] = tuple(map(round, point)) if roll < 0.1 else point
        live.add_landmark(landmark, positions[landmark])
    elif roll < 0.82:
        other = (landmark + rng.choice((1, 1, 8, 8, 9, 23))) % 60
        routes.add(frozenset((landmark, other)))
        live.add_route(landmark, other)
    elif roll < 0.9:
        positions.pop(landmark, None)
        live.remove_landmark(landmark)
    elif routes:
        route = rng.choice(sorted(map(sorted, routes)))
        routes.remove(frozenset(route))
        live.remove_route(*route)


def assert_ids_follow_the_larger_share(before, after):
    """No old and new cluster overlap more than each does with the one whose id it shares."""
    overlaps = Counter((before[each], after[each]) for each in before.keys() & after.keys())
    for (old, new), overlap in overlaps.items():
        assert overlap <= max(overlaps[old, old], overlaps[new, new])


@pytest.mark.parametrize("seed", range(24))
def test_random_edits_keep_the_guarantees_the_fitness_and_the_ids(seed):
    rng = random.Random(seed)
    live = MapClusterer(
        cluster_size=rng.choice((1, 3, 6, 15)),
        max_radius=rng.choice((0, 0, 1, 2.5)),
        radius_fraction=rng.choice((0.1, 0.5)),
        weights=[rng.choice((0, 1, 4)) for _ in range(4)] + [1],
        engine="classic" if seed % 4 == 0 else "memetic",
        population_size=rng.choice((4, 7, 20)),
        seed=seed,
    )
    positions, routes, known, retired = {}, set(), {}, set()
    for step in range(70):
        for _ in range(rng.choice((1, 1, 3, 25))):
            edit_at_random(rng, live, positions, routes)
        change, before = live.recluster("quick") if step % 20 == 19 else live.update(), dict(known)
        assert all(known.get(each) != cluster for each, cluster in change.assignment.items())
        for landmark in change.removed:
            del known[landmark]
        known.update(change.assignment)

        result = live.clustering()
        graph = result.to_networkx()
        assert dict(graph.nodes(data="pos")) == positions
        assert set(map(frozenset, graph.edges)) == {r for r in routes if r <= positions.keys()}
        assert result.assignment == known
        assert_sound(result)
        assert_ids_follow_the_larger_share(before, known)
        assert not retired & set(known.values())
        retired |= set(before.values()) - set(known.values())


def test_the_same_calls_and_seed_give_the_same_result():
    results = [replayed(town(300), seed=seed).live.clustering().assignment for seed in (1, 1, 2)]
    assert results[0] == results[1] != results[2]


def test_a_replay_ends_near_a_whole_map_run_and_reassigns_little():
    graph = town(900)
    replay = replayed(graph)
    assert replay.live.fitness().total > cluster(graph).fitness.total - 0.01
    assert replay.reassigned_per_arrival < 2
    assert replayed(graph, stability=0).reassigned_per_arrival > 1.5 * replay.reassigned_per_arrival


def test_arrivals_evolve_the_population_of_their_window_only():
    steps, replay = arrivals(mesh(6, 260)), Replay(MapClusterer())
    list(replay.run(steps[:1500]))
    before = replay.live.state.genes.copy()
    list(replay.run(steps[1500:]))
    evolved = np.flatnonzero((replay.live.state.genes != before).any(axis=1))
    assert 1200 < evolved.min() < 1500


def test_a_result_is_unaffected_by_later_calls_and_asking_loses_no_change():
    live = MapClusterer(mesh(6, 6), cluster_size=9)
    result = live.clustering()
    live.remove_landmark(0)
    live.add_landmark(1, (0.5, 0))
    assert live.cluster_of(35) == live.clustering().assignment[35]
    change = live.update()
    assert (len(change.assignment), change.removed) == (35, [])
    assert (len(result.assignment), result.graph.position(1)) == (36, (1, 0, 0))
    assert not live.update()


@pytest.mark.parametrize("max_radius", [0, 150])
def test_shifting_and_turning_the_map_reassigns_nothing_and_starts_no_search(max_radius):
    graph = town(600)
    live = replayed(graph, max_radius=max_radius).live
    genes = live.state.genes.copy()
    assert genes.any()
    for landmark in graph:
        x, y, _ = graph.position(landmark)
        turned = x * math.cos(0.7) - y * math.sin(0.7), x * math.sin(0.7) + y * math.cos(0.7)
        live.add_landmark(landmark, (turned[0] + 300, turned[1] - 40))
    change = live.update()
    assert (change.assignment, len(change.moved)) == ({}, 600)
    assert (live.state.genes == genes).all()
    assert_sound(live.clustering())


@pytest.mark.parametrize("engine", ["memetic", "classic"])
def test_reclustering_never_lowers_the_fitness(engine):
    live = replayed(town(120), engine=engine, stability=1).live
    totals = [live.fitness().total]
    for effort in ("quick", "normal", "quick"):
        live.recluster(effort)
        totals.append(live.fitness().total)
    assert totals == sorted(totals)
    assert totals[-1] > totals[0]


def test_arrivals_are_served_between_the_slices_of_a_recluster():
    steps, replay = arrivals(town(700)), Replay(MapClusterer())
    list(replay.run(steps[:500]))
    arriving = replay.run(steps[500:])
    for slices, _ in enumerate(replay.live.reclustering("normal"), 1):
        next(arriving, None)
        replay.live.remove_landmark(slices)
    assert slices > 10
    assert_sound(replay.live.clustering())


def test_the_larger_part_keeps_the_id_in_a_split_and_in_a_merge():
    live = MapClusterer(mesh(10, 1))
    (first,) = set(live.update().assignment.values())
    live.remove_route(2, 3)
    assert live.update().assignment == dict.fromkeys(range(3), first + 1)
    live.add_route(2, 3)
    assert live.update().assignment == dict.fromkeys(range(3), first)
    live.remove_route(6, 7)
    assert live.update().assignment == dict.fromkeys(range(7, 10), first + 2)


def test_landmarks_that_come_before_their_routes_end_in_good_clusters():
    graph, live = nx.grid_2d_graph(12, 12), MapClusterer(cluster_size=16)
    for node in graph:
        live.add_landmark(node, node)
    assert len(set(live.update().assignment.values())) == 144
    for edge in graph.edges:
        live.add_route(*edge)
    live.update()
    assert 8 <= len(members_of(live.clustering().assignment)) <= 10
    assert live.fitness().total > 0.95


def test_with_large_clusters_arrivals_share_a_search_and_lose_little_by_it():
    graph = town(1600)
    live = replayed(graph, cluster_size=400).live
    assert live.state.windows < 1600 / 2
    assert len(live.clustering().clusters.ids) == 4
    assert live.fitness().total > cluster(graph, cluster_size=400).fitness.total - 0.02


def test_a_landmark_that_bridges_small_islands_makes_them_one_cluster():
    live = MapClusterer(stability=1)
    for landmark in sorted(range(1000), key=lambda each: each % 5 == 2):
        live.add_landmark(landmark, divmod(landmark, 5))
        if landmark % 5:
            live.add_route(landmark - 1, landmark)
        live.update()
    assert [*live.clustering().clusters.sizes] == [5] * 200
