"""Each genetic operator against the rule that section 5 of the paper states."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import callable_, whole_window
from reference import assert_guarantees

from map_clustering_ros.core.genetic import operators, population
from map_clustering_ros.core.genetic.chromosome import decode
from map_clustering_ros.core.search.rng import seeded
from map_clustering_ros.simulation.maps import mesh

SIZE = 12
NO_ROUTES = np.empty((0, 2), np.int32)
orders = st.permutations(range(SIZE)).map(np.array)
separators = st.integers(1, SIZE)
rngs = st.integers(0, 2**32).map(seeded)


def places_of(one, other):
    return np.array([np.argsort(one), np.argsort(other), np.zeros_like(one)])


def plain_decode(graph, order, separator):
    """The paper's decoder, with its circular list."""
    clusters = [[seed] for seed in order[:separator]]
    waiting = list(order[separator:])

    def distance(landmark, members):
        centre = np.mean([graph.nodes[member]["pos"] for member in members], axis=0)
        return np.linalg.norm(centre - graph.nodes[landmark]["pos"])

    while waiting:
        before = len(waiting)
        for landmark in list(waiting):
            adjacent = [each for each in clusters if set(each) & set(graph[landmark])]
            if adjacent:
                min(adjacent, key=lambda each: distance(landmark, each)).append(landmark)
                waiting.remove(landmark)
        if len(waiting) == before:
            clusters.append([waiting.pop(0)])
    return {landmark: label for label, members in enumerate(clusters) for landmark in members}


def decoded(graph, order, separator, **settings):
    window, solution = whole_window(graph, **settings)
    callable_(decode)(window, order, separator, solution, np.empty((3, len(order) + 1), np.int64))
    return dict(enumerate(solution.members["label"].tolist()))


@pytest.mark.parametrize("seed", range(25))
def test_decoder_is_the_papers_and_seeds_what_it_cannot_reach(seed):
    rng = np.random.default_rng(seed)
    graph = nx.random_geometric_graph(150, rng.choice([0.07, 0.14]), seed=seed)
    order, separator = rng.permutation(150), int(rng.integers(1, 12))
    assert decoded(graph, order, separator) == plain_decode(graph, order.tolist(), separator)


@pytest.mark.parametrize("seed", range(10))
def test_decoder_skips_a_cluster_that_would_exceed_max_radius(seed):
    graph = nx.random_geometric_graph(100, 0.17, seed=seed)
    assignment = decoded(graph, np.random.default_rng(seed).permutation(100), 2, max_radius=0.2)
    assert_guarantees(graph, assignment, 0.2)
    assert 2 < len(set(assignment.values())) < 40


def test_first_separator_peaks_at_the_wanted_count():
    rng = seeded(0)
    counts = Counter(callable_(operators.first_separator)(300, 30.0, rng) for _ in range(3000))
    assert counts.most_common(1)[0][0] == 10
    assert 1 <= min(counts) < 8
    assert 12 < max(counts) <= 300


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 2, 7], [0.5, 0.75, 0.75, 2]),
        ([0, 8, 8, 8], [0, 4 / 3, 4 / 3, 4 / 3]),
        ([3] * 4, [1] * 4),
    ],
)
def test_scaling_is_linear_keeps_the_mean_and_is_never_negative(values, expected):
    scaled = np.empty(4)
    callable_(operators.scale)(np.array(values, float), scaled)
    assert scaled == pytest.approx(expected)


def test_selection_takes_the_fittest_twice_and_the_rest_in_proportion():
    chosen = np.empty(8002, np.int64)
    callable_(operators.select)(np.array([0.5, 0.0, 2.0, 1.5]), chosen, seeded(1))
    assert chosen[:2].tolist() == [2, 2]
    assert np.bincount(chosen[2:]) / 8000 == pytest.approx([1 / 8, 0, 1 / 2, 3 / 8], abs=0.02)


@given(orders, separators, orders, separators, rngs)
def test_crossover_averages_the_separators_and_keeps_the_shared_seeds(one, a, other, b, rng):
    seeds = set(one[:a]), set(other[:b])
    shorter, longer = callable_(operators.crossover)(
        one, a, other, b, rng, np.empty((3, SIZE), int)
    )
    assert (shorter, longer) == ((a + b) // 2, (a + b) // 2 + (a + b) % 2)
    for child, separator in ((one, shorter), (other, longer)):
        assert sorted(child) == list(range(SIZE))
        assert seeds[0] & seeds[1] <= set(child[:separator]) <= seeds[0] | seeds[1]


def test_each_offspring_draws_its_other_seeds_by_itself():
    rng, outcomes = seeded(0), set()
    for _ in range(100):
        one, other = np.array([0, 1, 2, 3]), np.array([2, 0, 1, 3])
        callable_(operators.cross_seeds)(one, 2, other, 2, rng, places_of(one, other))
        outcomes.add((int(one[:2].sum()), int(other[:2].sum())))
    assert outcomes == {(1, 1), (1, 2), (2, 1), (2, 2)}


def test_growths_exchange_their_matching_sections_but_for_a_seed():
    one, other = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8]), np.array([0, 4, 3, 2, 8, 7, 6, 5, 1])
    callable_(operators.cross_growths)(one, 2, other, 2, 3, 6, places_of(one, other))
    # 3 and 2, and 5 and 7, are inverted in both. 4 and 8 are not, as 4 is a seed of the second.
    assert one.tolist() == [0, 1, 3, 2, 4, 7, 6, 5, 8]
    assert other.tolist() == [0, 4, 2, 3, 8, 5, 6, 7, 1]


@given(orders, separators, st.booleans(), rngs)
def test_permeability_moves_one_landmark_across_the_separator(order, separator, forwards, rng):
    seeds = set(order[:separator])
    moved = callable_(operators.permeate)(order, separator, forwards, rng)
    assert moved == np.clip(separator + (1 if forwards else -1), 1, SIZE)
    assert len(seeds ^ set(order[:moved])) == abs(moved - separator)
    assert sorted(order) == list(range(SIZE))


@pytest.mark.parametrize(("forwards", "candidates"), [(True, range(4, 8)), (False, range(4))])
def test_permeability_gives_every_landmark_the_same_chance(forwards, candidates):
    rng, counts = seeded(2), Counter()
    for _ in range(2000):
        order = np.arange(8)
        moved = callable_(operators.permeate)(order, 4, forwards, rng)
        counts.update(set(order[:moved].tolist()) ^ set(range(4)))
    assert counts == pytest.approx(dict.fromkeys(candidates, 500), abs=70)


@given(orders, separators, rngs)
def test_scrambling_inverts_two_places_of_the_growth(order, separator, rng):
    before = order.copy()
    callable_(operators.scramble)(order, separator, rng)
    assert (order[:separator] == before[:separator]).all()
    assert (order != before).sum() == (2 if SIZE - separator >= 2 else 0)
    assert sorted(order) == list(range(SIZE))


def test_a_population_comes_back_as_it_was_stored_and_extended_by_a_new_landmark():
    (small, _), (large, _) = whole_window(mesh(200, 1)), whole_window(mesh(201, 1))
    genes, rng = np.zeros((201, 20), np.float32), seeded(0)
    stored, extended = (
        callable_(population.new_population)(20, size, NO_ROUTES) for size in (200, 201)
    )
    callable_(population.restore)(genes, small, stored, rng)
    callable_(population.store)(genes, small, stored)
    callable_(population.restore)(genes, large, extended, rng)
    for individual, (order, separator) in enumerate(zip(*extended[:2], strict=True)):
        assert order[order != 200].tolist() == stored.orders[individual].tolist()
        assert separator - (200 in order[:separator]) == stored.separators[individual]
    assert len(set(np.argmax(extended.orders == 200, axis=1))) > 10


def test_the_next_generation_holds_two_unchanged_copies_of_the_fittest():
    parents, rng = callable_(population.new_population)(20, 30, NO_ROUTES), np.random.default_rng(0)
    parents.orders[:] = [rng.permutation(30) for _ in range(20)]
    parents.separators[:], parents.values[:] = rng.integers(1, 6, 20), rng.random(20)
    parents.niches[:] = -1
    offspring, best = (
        callable_(population.next_generation)(parents, seeded(0)),
        parents.values.argmax(),
    )
    assert (offspring.orders[:2] == parents.orders[best]).all()
    assert (offspring.separators[:2] == parents.separators[best]).all()
    assert (np.sort(offspring.orders) == np.arange(30)).all()
    assert np.isnan(offspring.values[2:]).sum() > 10
