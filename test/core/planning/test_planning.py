import math
import random
from itertools import groupby, pairwise

import networkx as nx
import numpy as np
import pytest

from map_clustering_ros import MapClusterer, MapError, NoPathError, cluster
from map_clustering_ros.core.planning.overlay import READY
from map_clustering_ros.core.planning.planner import Planner
from map_clustering_ros.simulation.maps import mesh, town


def assert_cheapest(planner, graph, start, goal):
    """Against networkx, on a graph whose nodes have `pos` and whose edges may have `cost`."""

    def cost(one, other, edge):
        length = math.dist(graph.nodes[one]["pos"], graph.nodes[other]["pos"])
        return length if edge.get("cost") is None else edge["cost"]

    if not nx.has_path(graph, start, goal):
        with pytest.raises(NoPathError):
            planner.plan(start, goal)
        return None
    plan = planner.plan(start, goal)
    assert (plan.landmarks[0], plan.landmarks[-1]) == (start, goal)
    assert len(set(plan.landmarks)) == len(plan.landmarks)
    driven = sum(cost(*step, graph.edges[step]) for step in pairwise(plan.landmarks))
    assert (plan.cost, driven) == pytest.approx(
        [nx.dijkstra_path_length(graph, start, goal, cost)] * 2, rel=1e-9
    )
    return plan


@pytest.mark.parametrize("seed", range(12))
def test_plans_are_the_cheapest_between_random_edits(seed):
    rng, side = random.Random(seed), 20
    live, model = MapClusterer(cluster_size=rng.choice((2, 4, 9)), seed=seed), nx.DiGraph()
    priced, present = rng.choice((0, 0.3, 1)), set()

    def add_landmark(landmark):
        position = landmark % side + rng.random(), landmark // side + rng.random()
        live.add_landmark(landmark, position)
        model.add_node(landmark, pos=position)
        present.add(landmark)

    def add_route(start, end):
        cost = rng.choice((0 if seed % 2 else 2, 1.5, 3, 40)) if rng.random() < priced else None
        one_way = rng.random() < 0.15
        live.add_route(start, end, one_way, cost)
        model.add_edges_from([(start, end), (end, start)][: 2 - one_way], cost=cost)

    for landmark in range(side * side):
        add_landmark(landmark)
        for other in (landmark + 1, landmark + side):
            if rng.random() < (0.9 if other == landmark + 1 else 0.35):
                add_route(*rng.sample((landmark, other), 2))
    for step in range(60):
        landmark, (start, end) = rng.randrange(side * side), rng.choice(list(model.edges))
        match rng.randrange(7):
            case 0:
                add_landmark(landmark)
            case 1:
                live.remove_landmark(landmark)
                present.discard(landmark)
            case 2:
                add_route(start, end)
            case 3:
                add_route(landmark, landmark + rng.choice((side, 57, 1000 + step)))
            case 4:
                one_way = rng.random() < 0.5
                live.remove_route(start, end, one_way)
                model.remove_edges_from([(start, end), (end, start)][: 2 - one_way])
            case 5:
                live.recluster("quick")
        result = live.clustering() if step % 10 == 0 else None
        graph = model.subgraph(present).copy()
        for _ in range(5):
            ends = rng.choices(sorted(present), k=2)
            if plan := assert_cheapest(live, graph, *ends):
                assert plan.clusters == [
                    key for key, _ in groupby(map(live.cluster_of, plan.landmarks))
                ]
            if result:
                assert_cheapest(result, graph, *ends)


def test_the_cheapest_path_may_leave_a_cluster_and_come_back():
    live = MapClusterer(mesh(4, 2), cluster_size=4)
    live.remove_route(0, 4, one_way=True)
    live.remove_route(1, 5, one_way=True)
    plan = live.plan(0, 4)
    assert (plan.landmarks, plan.cost) == ([0, 1, 2, 6, 5, 4], 5)
    assert plan.clusters == [live.cluster_of(0), live.cluster_of(2), live.cluster_of(0)]


def test_only_touched_tables_are_made_again_and_only_when_a_plan_needs_them():
    live = MapClusterer(mesh(3000, 1))
    plans = [live.plan(0, 2999) for _ in range(5)]
    overlay = live._planner.overlay
    built = overlay.counts["tables_built"].sum()
    assert plans[-1].settled < plans[0].settled / 15
    assert (overlay.cells["state"][overlay.cells["level"] == 1] == READY).any()
    live.add_route(1515, 1516, cost=11)
    live.update()
    assert live.plan(0, 100).cost == 100
    assert overlay.counts["tables_built"].sum() == built
    assert live.plan(0, 2999).cost == 3009
    assert overlay.counts["tables_built"].sum() == built + 1


def test_plans_are_exact_on_any_labels_even_of_clusters_in_pieces():
    graph, rng = town(2500), np.random.default_rng(0)
    planner, slots = Planner(graph), graph.present_slots()
    planner.follow(slots, slots // 25 % 70)
    planner.follow_levels([{cluster: cluster % 9 for cluster in range(70)}])
    plain = cluster(graph, effort="quick").to_networkx()
    for start, goal in rng.integers(0, 2500, (40, 2)).tolist():
        assert_cheapest(planner, plain, start, goal)


def test_an_unknown_landmark_is_named():
    with pytest.raises(MapError, match="landmark 'dock' is not on the map"):
        cluster(mesh(2, 2)).plan(0, "dock")


def test_routes_that_wait_do_not_disturb_a_search_or_a_plan():
    live = MapClusterer(mesh(8, 8), cluster_size=8)
    live.plan(0, 63)
    for unknown in range(1000, 50_000):
        live.add_route(unknown % 64, unknown)
    live.recluster()
    assert live.plan(0, 63).cost == 14
