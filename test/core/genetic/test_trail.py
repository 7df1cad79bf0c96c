import numpy as np
import pytest
from reference import assert_sound

from map_clustering_ros import MapClusterer, MapGraph
from map_clustering_ros.core.genetic.trail import Trail
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import mesh


def corridors(*sizes):
    """A clusterer with one corridor, cut into clusters of these sizes, and a trail along it."""
    live = MapClusterer(mesh(sum(sizes), 1))
    live.state.resume(live.graph.present_slots(), np.repeat(range(len(sizes)), sizes))
    trail = Trail(live.state)
    for slot in range(sum(sizes)):
        trail.extend(slot)
    return live, trail


def test_exploring_a_corridor_reassigns_little_and_leaves_even_clusters_behind():
    replay = Replay(MapClusterer())
    list(replay.run(arrivals(mesh(4000, 1))))
    assert replay.reassigned_per_arrival < 1.25
    assert replay.live.fitness().parallel_efficiency > 0.995
    assert_sound(replay.live.clustering())


@pytest.mark.parametrize(
    ("sizes", "leeway"),
    [
        ((30, 30, 30, 1), 0),
        ((30, 30, 40), 1.34),
        ((30,) * 200 + (5,), 4),
        ((30,) * 500 + (40,), 15),
    ],
)
def test_the_leeway_grows_with_the_stay_and_the_map_up_to_half_a_cluster(sizes, leeway):
    _, trail = corridors(*sizes)
    assert trail.tip() == (sum(sizes) - 1, pytest.approx(leeway, abs=0.01))


@pytest.mark.parametrize(
    ("sizes", "size_searched"), [((30, 50, 25), 50), ((30, 40, 25), 25), ((35, 36, 34), 34)]
)
def test_a_split_that_is_due_goes_to_a_clearly_fuller_cluster(sizes, size_searched):
    live, trail = corridors(*sizes)
    foci = trail.where_to_search(np.array([sum(sizes) - 1, sum(sizes) - 2]), live.state.overdue)
    assert live.state.cluster_size_at(foci[0]) == size_searched


def test_other_edits_beside_an_arrival_keep_their_search():
    live, trail = corridors(30, 50, 25)
    assert trail.where_to_search(np.array([104, 103, 7]), live.state.overdue).tolist() == [
        104,
        103,
        7,
    ]


def test_a_growing_island_leaves_the_other_clusters_even():
    graph, live = MapGraph(), MapClusterer(mesh(12, 10))
    live.update()
    for step in range(200):
        graph.add_landmark(1000 + step, (step, 50))
        if step:
            graph.add_route(999 + step, 1000 + step)
    list(Replay(live).run(arrivals(graph)))
    assert live.fitness().parallel_efficiency > 0.98
    assert_sound(live.clustering())
