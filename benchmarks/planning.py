"""Plan between random landmarks, beside scipy's Dijkstra, a flat A* and METIS's clusters."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from peers import Case, Target, cases, metis, parser_of, print_header, print_row, print_targets
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from map_clustering_ros import Clustering, MapClusterer, MapGraph, NoPathError, cluster
from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.planning.planner import Plan, Planner
from map_clustering_ros.simulation.discovery import Replay, arrivals

SPEED_UPS = {"osm_campo_grande": 10, "osm_andorra": 30}
PAIRS = 200


def each_timed(call: Callable[..., object], pairs: list[list]) -> tuple[list, float]:
    """The results, and the median time in seconds."""
    results, seconds = [], []
    for pair in pairs:
        start = time.perf_counter()
        results.append(call(*pair))
        seconds.append(time.perf_counter() - start)
    return results, float(np.median(seconds))


def planned(
    planner: Planner | MapClusterer | Clustering, start: object, goal: object
) -> Plan | None:
    try:
        return planner.plan(start, goal)
    except NoPathError:
        return None


def mean_settled(plans: list[Plan | None]) -> float:
    return float(np.mean([plan.settled for plan in plans if plan] or [0]))


def cost_matrix(graph: MapGraph) -> csr_matrix:
    rows, costs = {landmark: row for row, landmark in enumerate(graph)}, {}
    for start, end, one_way, cost in graph.routes():
        price = math.dist(graph.position(start), graph.position(end)) if cost is None else cost
        for near, far in [(start, end)] if one_way else [(start, end), (end, start)]:
            costs[rows[near], rows[far]] = price
    arcs = np.array(list(costs), np.int32).reshape(-1, 2).T
    return csr_matrix((list(costs.values()), arcs), shape=(len(rows), len(rows)))


def settled(case: Case, labels: Array, pairs: list[list]) -> float:
    """The mean number of landmarks settled, on one level of these clusters."""
    planner = Planner(case.graph)
    planner.follow(case.graph.present_slots(), labels)
    return mean_settled([planned(planner, *pair) for pair in pairs * 2][len(pairs) :])


def borders(case: Case, labels: Array) -> int:
    layout = case.layout(labels)
    return len(np.unique(layout.routes[layout.is_cut()]))


def after_arrival(case: Case, rng: np.random.Generator) -> tuple[float, float]:
    """The median time of the first plan after an arrival, and of the same plan again."""
    steps, late = arrivals(case.graph), min(PAIRS, len(case.graph) // 4)
    graph = case.graph.copy()
    for step in steps[-late:]:
        graph.remove_landmark(step.landmark)
    replay, seconds = Replay(MapClusterer(graph, cluster_size=case.cluster_size)), []
    pairs = [
        [steps[end].landmark for end in pair] for pair in rng.integers(len(graph), size=(PAIRS, 2))
    ]
    plan = partial(planned, replay.live)
    each_timed(plan, pairs)
    for _, step, (_, goal) in zip(replay.run(steps[-late:]), steps[-late:], pairs, strict=False):
        seconds.append([each_timed(plan, [[step.landmark, goal]])[1] for _ in range(2)])
    first, again = np.median(seconds, axis=0)
    return first, again


def measure(case: Case) -> list[Target]:
    rng, ids = np.random.default_rng(0), list(case.graph)
    rows = rng.integers(len(ids), size=(PAIRS, 2)).tolist()
    pairs = [[ids[start], ids[goal]] for start, goal in rows]
    result, matrix = cluster(case.graph, cluster_size=case.cluster_size), cost_matrix(case.graph)
    plan = partial(planned, result)

    costs, peer = each_timed(lambda start, goal: dijkstra(matrix, indices=start)[goal], rows)
    each_timed(plan, [[ids[end] for end in pair] for pair in rng.integers(len(ids), size=(50, 2))])
    plans, seconds = each_timed(plan, pairs)
    np.testing.assert_allclose([each.cost if each else np.inf for each in plans], costs, rtol=1e-9)
    own, others = result.layout.cluster_ids, metis(case)[0]
    first, again = after_arrival(case, rng)
    counts = [settled(case, each, pairs) for each in (0 * own, others, own)]
    print_row(
        case.name,
        *(f"{1000 * each:.3f}" for each in (seconds, first, peer)),
        *(f"{each:,.0f}" for each in (*counts, mean_settled(plans))),
        f"{borders(case, others):,}",
        f"{borders(case, own):,}",
    )
    if not (case.is_public and case.name in SPEED_UPS):
        return []
    return [
        (f"{case.name}: Dijkstra over plan", peer / seconds, SPEED_UPS[case.name], True),
        (
            f"{case.name}: after an arrival, over (3 plans + 1 ms)",
            first / (3 * again + 0.001),
            1,
            False,
        ),
    ]


def main() -> None:
    options = parser_of(__doc__).parse_args()
    times = "Plan ms", "After an arrival", "Dijkstra ms"
    counts = "Settled: flat A*", "METIS's clusters", "ours", "with levels"
    print_header("Planning", "Map", *times, *counts, "Borders: METIS", "ours")
    print_targets(
        "Planning targets", [target for case in cases(options) for target in measure(case)]
    )


if __name__ == "__main__":
    main()
