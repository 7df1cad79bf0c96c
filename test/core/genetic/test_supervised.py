"""The supervised clusterer, on plain point sets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import callable_
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from map_clustering_ros import InputError, SupervisedClusterer
from map_clustering_ros.core.genetic import supervised
from map_clustering_ros.core.genetic.agreement import adjusted_rand_index
from map_clustering_ros.core.genetic.supervised_clusterer import _logistic_regression
from map_clustering_ros.core.search.rng import seeded
from map_clustering_ros.simulation.points import planted_groups

seeds = st.integers(0, 2**32 - 1)


def planted(seed, dimensions=2):
    points, groups = planted_groups(seed, dimensions)
    return cdist(points, points), groups


def on_a_line(*places):
    return np.abs(np.subtract.outer(places, places))


def test_the_adjusted_rand_index_of_cases_worked_by_hand():
    one = np.array([0, 0, 0, 1, 1, 1])
    assert adjusted_rand_index(one, np.array([0, 0, 1, 1, 2, 2])) == pytest.approx(0.8 / 3.3)
    assert adjusted_rand_index(one, 7 - one) == adjusted_rand_index(0 * one, 0 * one) == 1
    assert adjusted_rand_index(one, 0 * one) == adjusted_rand_index(one, np.arange(6)) == 0


@pytest.mark.parametrize("dimensions", [2, 5])
@pytest.mark.parametrize("is_fitted", [False, True])
def test_it_recovers_planted_groups_that_it_was_not_trained_on(is_fitted, dimensions):
    clusterer = SupervisedClusterer()
    if is_fitted:
        clusterer.fit(map(planted, range(100, 110)))
    sets = [planted(seed, dimensions) for seed in range(20)]
    indices = [adjusted_rand_index(groups, clusterer.partition(each)) for each, groups in sets]
    assert np.mean(indices) >= 0.9


def test_the_examples_decide_what_a_cluster_is():
    def pairs_of_heaps(seed):
        places = np.repeat([0, 10, 100, 110], 8) + np.random.default_rng(seed).random(32)
        return on_a_line(*places)

    for names in (np.repeat(list("abcd"), 8), np.repeat(["west", "east"], 16)):
        clusterer = SupervisedClusterer().fit((pairs_of_heaps(seed), names) for seed in range(5))
        copy = SupervisedClusterer(clusterer.coefficients)
        wanted = np.unique(names, return_inverse=True)[1]
        assert adjusted_rand_index(copy.partition(pairs_of_heaps(9)), wanted) == 1


def test_the_regression_finds_the_most_likely_coefficients():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 3))
    answers = rng.logistic(size=300) < rows @ [2, -1, 0]

    def loss(model):
        return np.log1p(np.exp(np.where(answers, -1, 1) * (rows @ model))).sum() + model @ model / 2

    expected = minimize(loss, np.zeros(3)).x
    assert _logistic_regression(rows, answers) == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_attributes_are_those_of_the_sphere_around_the_midpoint(seed):
    originals = np.random.default_rng(seed).random((15, 2))
    points = np.concatenate((originals, originals[[0, 5, 5]]))
    distances = cdist(points, points)
    from_centre = np.linalg.norm(originals[2:] - points[:2].mean(axis=0), axis=1)
    spacings = [np.sort(row[row > 0])[:3].mean() / (row == 0).sum() ** 0.5 for row in distances[:2]]
    length = distances[0, 1]
    shares = [(from_centre < length / part).sum() / 15 for part in (2, 4)]
    ratios = length / np.array([*sorted(spacings), distances.mean()])
    (row,) = supervised.attributes_of(distances, np.array([[0, 1]]))
    assert row == pytest.approx([1, *shares, *np.log(ratios)])


@pytest.mark.parametrize("unit", [1e-200, 7, 1e200])
def test_the_unit_of_distance_does_not_matter(unit):
    distances, clusterer = planted(0)[0], SupervisedClusterer()
    chances = clusterer.co_membership(distances)
    assert clusterer.co_membership(unit * distances) == pytest.approx(chances)
    assert (chances == chances.T).all()


@given(seeds, st.integers(1, 30))
def test_labels_settle_when_no_likely_pair_is_apart(seed, count):
    chances = np.random.default_rng(seed).uniform(0, 0.54, (count, count))
    chances, labels = np.maximum(chances, chances.T), np.full(count, -1)
    supervised.agglomerate(chances, labels, seeded(seed))
    assert adjusted_rand_index(labels, connected_components(chances > 0.5)[1]) == 1


def test_a_chance_of_one_half_is_not_enough():
    labels = np.full(2, -1)
    supervised.agglomerate(np.full((2, 2), 0.5), labels, seeded(0))
    assert labels[0] != labels[1]


@given(seeds)
def test_in_a_round_a_point_moves_only_on_greater_evidence_and_never_to_a_smaller_cluster(seed):
    labels, chances = np.array([0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3]), np.zeros((11, 11))
    chances[0, [1, 3, 6]], chances[6, 0] = (0.6, 0.7, 0.55), 1.0
    pairs = np.array([1, 3, 6, 6 << 32])
    sizes, evidence = np.bincount(labels), np.ones(11)
    # Point 6 may follow point 0 only while they are together, which moves nothing.
    assert callable_(supervised.follow_evidence)(
        chances, pairs, labels, sizes, evidence, seeded(seed)
    )
    assert labels[1:].tolist() == [1, 1, 2, 2, 2, 3, 3, 3, 3, 3]
    assert (labels[0], evidence[0]) in ((2, 0.7), (3, 0.55))
    assert sizes.tolist() == np.bincount(labels).tolist()


def test_weaker_evidence_does_not_move_a_point_again():
    chances, outcomes = np.zeros((5, 5)), set()
    chances[0, [1, 3]] = 0.9, 0.6
    for seed in range(20):
        labels = np.array([0, 1, 1, 2, 2])
        sizes = np.array([1, 5, 6])  # Either way the other cluster stays large enough.
        callable_(supervised.follow_evidence)(
            chances, np.array([1, 3]), labels, sizes, np.empty(5), seeded(seed)
        )
        outcomes.add(labels[0])
    assert outcomes == {1, 2}  # Were the evidence ignored, it would always end in the larger.


@pytest.mark.parametrize("seed", range(10))
def test_survivors_keep_their_labels_and_new_clusters_get_higher_ones(seed):
    distances = on_a_line(0, 1, 2, 3, 50, 51, 52, 53, 100, 101, 102)
    labels = [-1, 40, -1, -1, 7, 7, -1, -1, -1, -1, -1]
    found = SupervisedClusterer().partition(distances, labels, seed)
    assert found.tolist() == [40] * 4 + [7] * 4 + [41] * 3


@pytest.mark.parametrize(
    ("places", "clusters"),
    [((), 0), ((3,), 1), ((3,) * 9, 1), ((0,) * 10 + (24,) * 10, 2), ((0,) * 19 + (24,), 2)],
)
def test_copies_stay_together_and_heaps_of_them_apart(places, clusters):
    labels = SupervisedClusterer().partition(on_a_line(*places))
    assert len(set(labels)) == len(set(zip(places, labels, strict=True))) == clusters


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda ssc: ssc.partition(np.ones((3, 2))), "square matrix"),
        (lambda ssc: ssc.partition([[0, 1], [1]]), "regular array"),
        (lambda ssc: ssc.partition([[0, np.nan], [np.nan, 0]]), "finite"),
        (lambda ssc: ssc.partition([[0, -1], [-1, 0]]), "not be negative"),
        (lambda ssc: ssc.partition(np.ones((2, 2))), "to itself"),
        (lambda ssc: ssc.partition([[0, 1], [2, 0]]), "both directions"),
        (lambda ssc: ssc.partition(on_a_line(0, 1), [0]), "2 points need 2 labels"),
        (lambda ssc: ssc.partition(on_a_line(0, 1), [0.5, 1]), "whole numbers"),
        (lambda ssc: ssc.partition(on_a_line(0, 1), seed=-1), "seed must be"),
        (lambda ssc: ssc.fit([]), "need different points"),
        (lambda ssc: ssc.fit([(on_a_line(0, 1), [0, 0])]), "need different points"),
        (lambda ssc: ssc.fit([on_a_line(0, 1)]), "pair of distances and labels"),
        (lambda _: SupervisedClusterer({"constant": 1}), "must map each of"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(SupervisedClusterer())
