"""The lasting population, its crossover, and what `stability` may and may not hold back."""

import numpy as np
import pytest
from reference import assert_sound

from map_clustering_ros import MapClusterer
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import mesh, town


def replayed(graph, **settings):
    replay = Replay(MapClusterer(**settings))
    list(replay.run(arrivals(graph)))
    return replay


def test_the_lasting_population_raises_the_fitness():
    gains = [
        replayed(town(600, seed), seed=seed).live.fitness().total
        - replayed(town(600, seed), seed=seed, warm_start=False).live.fitness().total
        for seed in range(10)
    ]
    assert np.mean(gains) > 2 * np.std(gains, ddof=1) / np.sqrt(len(gains))


def test_the_classic_engine_starts_afresh_too():
    warm, cold = (replayed(town(200), engine="classic", warm_start=each) for each in (True, False))
    assert cold.reassigned_per_arrival > 2 * warm.reassigned_per_arrival


@pytest.mark.parametrize("is_better", [True, False])
def test_an_individual_gives_the_elite_a_patch_only_if_it_pays(is_better):
    """A tooth of three landmarks is on the wrong side of a straight border in one of the two."""
    graph, straight = mesh(8, 6), np.arange(48) % 8 // 4
    toothed = np.where(np.isin(np.arange(48), (4, 5, 6)), 0, straight)
    published, held = (toothed, straight) if is_better else (straight, toothed)
    live = MapClusterer(cluster_size=24, stability=0.02)
    state = live.export(np.empty(0, int))._replace(cluster_ids=published, founders=np.arange(48))
    genes = np.zeros((48, 20), np.float32)
    genes[:, 7] = 100 + held
    live.restore(graph, state._replace(genes=genes))
    live._search._engine.search_around(np.array([0]), 0)
    assert list(live.clustering().assignment.values()) == straight.tolist()


def test_a_landmark_in_a_reused_slot_gets_no_genes_of_the_one_before():
    live = replayed(town(300)).live
    slot = int(np.flatnonzero(live.state.genes.any(axis=1))[0])
    live.remove_landmark(live.graph.ids[slot])
    live.update()
    assert not live.state.genes[slot].any()


@pytest.mark.parametrize("stability", [0.4, 3, 1e9])
@pytest.mark.parametrize("graph", [town(1200), mesh(600, 1), mesh(30, 30)], ids=str)
def test_no_stability_stops_a_split_that_is_due(graph, stability):
    result = replayed(graph, stability=stability).live.clustering()
    assert result.clusters.sizes.max() <= 60
    assert result.fitness.predictability > 0.95
    assert_sound(result)


def test_few_reassignments_hit_what_was_mapped_a_while_ago():
    calm, restless = (replayed(town(1500), stability=each) for each in (0.05, 0.015))
    assert calm.older_reassigned < 0.5 * min(calm.reassigned, restless.older_reassigned)


@pytest.mark.parametrize("niching", ["none", "kmeans", "supervised"])
def test_the_same_seed_and_input_give_the_same_result(niching):
    one, other = (replayed(town(300), seed=3, niching=niching).live for _ in range(2))
    assert one.clustering().assignment == other.clustering().assignment


def test_changing_the_engine_starts_a_population_of_its_form():
    live = replayed(town(100), engine="classic").live
    live.configure(engine="memetic")
    assert not (live.state.genes % 1).any()
