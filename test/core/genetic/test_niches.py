"""Niches in the population, and in both engines."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import callable_, whole_window
from reference import assert_sound
from scipy.spatial.distance import cdist, pdist

from map_clustering_ros import MapClusterer, Settings, cluster
from map_clustering_ros.core.genetic import niches, population
from map_clustering_ros.core.genetic.engines import Classic, niching_of
from map_clustering_ros.core.search.rng import seeded
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import mesh, town

METHODS = ("kmeans", "supervised")
seeds = st.integers(0, 2**32)


def packed(bits):
    return np.packbits(bits, axis=1).view(np.int64)


def rated_population(graph, seed=0):
    (window, solution), rng = whole_window(graph), seeded(seed)
    genes = np.zeros((len(graph), 20), np.float32)
    made = callable_(population.population_of)(genes, window, niching_of("kmeans"), rng)
    callable_(population.evaluate)(window, made, solution)
    return made, window, solution


def cuts_of_population(state):
    slots, routes = state.graph.present_slots(), state.graph.route_slots()
    labels = Classic(state).sample(slots, 0)[0]
    return labels[:, routes[:, 0]] != labels[:, routes[:, 1]]


def test_the_setting_offers_the_methods_that_there_are():
    assert Settings.rules()["niching"].choices == niches.METHODS


def test_the_distance_counts_the_routes_that_only_one_of_two_cuts():
    graph = town(150)
    made, window, solution = rated_population(graph)
    cuts = []
    for individual in range(20):
        callable_(population.express)(window, made, individual, solution)
        starts, ends = solution.members["label"][graph.route_slots()].T
        cuts.append(starts != ends)
    assert (callable_(niches.distances_of)(made.cuts) == cdist(cuts, cuts, "cityblock")).all()


@given(seeds)
def test_kmeans_takes_lloyds_steps_from_the_survivors(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((20, 3))
    labels = np.r_[0, 0, 1, 2, 2, 2, [-1] * 14]
    found = labels.copy()
    callable_(niches.kmeans)(cdist(points, points, "sqeuclidean"), found, 3)
    for _ in range(niches.KMEANS_STEPS):
        used = np.unique(labels[labels >= 0])
        centres = [points[labels == label].mean(axis=0) for label in used]
        labels = used[cdist(points, centres).argmin(axis=1)]
    assert found.tolist() == labels.tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("optima", [1, 5, 10])
def test_each_optimum_gets_a_niche_as_far_as_there_is_room(method, optima):
    rng, origins = np.random.default_rng(optima), np.arange(20) % optima
    cuts, found = packed((rng.random((optima, 256)) < 0.2)[origins]), np.full(20, -1)
    found[0] = 13
    callable_(niches.find_niches)(niching_of(method), cuts, -1.0 * origins, found, seeded(0))
    assert len(set(zip(origins, found, strict=True))) == optima
    assert len(set(found)) == min(optima, 5)
    assert found[0] == 13


@given(seeds)
def test_champions_are_the_best_of_each_niche_best_first(seed):
    rng = np.random.default_rng(seed)
    values, labels = rng.random(12), rng.integers(0, 5, 12)
    by_value = np.argsort(-values)
    firsts = np.sort(np.unique(labels[by_value], return_index=True)[1])
    assert callable_(niches.champions_of)(values, labels).tolist() == by_value[firsts].tolist()


def test_a_small_niche_breeds_as_much_as_a_large_one_and_mates_mostly_at_home():
    labels, chosen = np.repeat([4, 9], [17, 3]), np.empty(8003, np.int64)
    assert callable_(niches.select_by_niche)(np.ones(20), labels, chosen, seeded(0)) == 3
    pairs = labels[chosen[3:]].reshape(-1, 2)
    assert Counter(pairs.ravel())[9] / 8000 == pytest.approx(0.5, abs=0.03)
    assert (pairs[:, 0] != pairs[:, 1]).mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("seed", range(5))
def test_each_niches_best_survives_with_its_label_and_offspring_have_none(seed):
    parents, *_ = rated_population(town(100), seed)
    parents.niches[:] = np.arange(20) % 4
    offspring = callable_(population.next_generation)(parents, seeded(seed))
    champions = callable_(niches.champions_of)(parents.values, parents.niches)[[0, 0, 1, 2, 3]]
    for field in ("orders", "separators", "values", "niches", "cuts"):
        assert (getattr(offspring, field)[:5] == getattr(parents, field)[champions]).all()
    assert ((offspring.niches == -1) == np.isnan(offspring.values)).all()


def test_labels_come_back_from_the_genes_after_an_arrival():
    stored, window, _ = rated_population(mesh(200, 1))
    stored.niches[:] = np.arange(20)[::-1] - 1
    genes, (larger, _) = np.zeros((201, 20), np.float32), whole_window(mesh(201, 1))
    callable_(population.store)(genes, window, stored)
    back = callable_(population.population_of)(genes, larger, niching_of("kmeans"), seeded(0))
    assert back.niches.tolist() == stored.niches.tolist()
    assert (back.orders[back.orders != 200] == stored.orders.ravel()).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("engine", ["memetic", "classic"])
@pytest.mark.parametrize("settings", [{}, {"population_size": 4, "max_radius": 90}])
def test_a_replay_with_niches_keeps_the_guarantees_and_stores_labels(method, engine, settings):
    replay = Replay(MapClusterer(engine=engine, niching=method, cluster_size=12, **settings))
    list(replay.run(arrivals(town(70))))
    assert_sound(replay.live.clustering())
    if engine == "classic":
        assert replay.live.state.genes.min() < -1
    else:
        assert (replay.live._search._engine._niches != -1).any()


@pytest.mark.parametrize("method", METHODS)
def test_niches_keep_the_classic_population_more_diverse(method):
    def diversity(niching, seed):
        live = MapClusterer(town(150), engine="classic", niching=niching, seed=seed)
        live.recluster()
        return pdist(cuts_of_population(live.state), "cityblock").mean()

    with_niches, without = (sum(diversity(each, n) for n in range(8)) for each in (method, "none"))
    assert with_niches > 1.3 * without


def test_the_classic_engine_has_no_niches_unless_asked():
    default, none, kmeans = (
        cluster(town(100), engine="classic", **niching).history
        for niching in ({}, {"niching": "none"}, {"niching": "kmeans"})
    )
    assert default == none != kmeans
