"""Replay maps landmark by landmark, beside METIS run on the finished map."""

import numpy as np
from peers import (
    Case,
    Target,
    cases,
    mended,
    metis,
    parser_of,
    print_header,
    print_row,
    print_targets,
)

from map_clustering_ros import MapClusterer, MapGraph, cluster
from map_clustering_ros.core.clusterer import warm_up
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import town

# By how much the median step and its 99th percentile are to beat METIS.
SPEED_UPS = {"intel": (54, 19), "city10000": (522, 170), "osm_andorra": (4260, 1496)}


def replayed(graph: MapGraph, **settings: object) -> Replay:
    replay = Replay(MapClusterer(**settings))
    for _ in replay.run(arrivals(graph)):
        pass
    return replay


def growth() -> float:
    """The median of the last 1,000 steps of a town of 100,000, over that of a town of 2,000."""
    small, large = (np.median(replayed(town(size)).seconds[-1000:]) for size in (2000, 100_000))
    return float(large / small)


def warm_start_gain(seeds: int) -> float:
    """The classic engine at 20 generations per arrival, less a cold run of 200."""
    gains = []
    for seed in range(seeds):
        for graph in (town(200, seed), town(300, seed)):
            warm = replayed(graph, engine="classic", seed=seed).live.fitness()
            gains.append(warm.total - cluster(graph, engine="classic", seed=seed).fitness.total)
    return float(np.mean(gains))


def measure(case: Case, seeds: int, targets: list[Target]) -> tuple[float, float, float]:
    seeds = seeds if len(case.graph) < 50_000 else 1
    runs = [
        replayed(case.graph, cluster_size=case.cluster_size, seed=seed) for seed in range(seeds)
    ]
    labels, peer_seconds = metis(case)
    median, high = np.percentile([run.seconds for run in runs], (50, 99))
    fitness = np.mean([run.live.fitness().total for run in runs])
    reassigned = np.mean([run.reassigned_per_arrival for run in runs])
    older = np.mean([run.older_reassigned for run in runs]) / len(case.graph)
    print_row(
        case.name,
        f"{len(case.graph):,}",
        *(f"{1000 * seconds:.2f}" for seconds in (median, high, peer_seconds)),
        f"{fitness:.4f}",
        f"{case.fitness(mended(case, labels)):.4f}",
        f"{case.lead(fitness):.2f}" if case.is_public else "",
        f"{reassigned:.2f}",
        f"{older:.2f}",
    )
    if case.is_public and (wanted := SPEED_UPS.get(case.name)):
        targets.append((f"{case.name}: METIS over median", peer_seconds / median, wanted[0], True))
        targets.append((f"{case.name}: METIS over 99th", peer_seconds / high, wanted[1], True))
    return case.lead(fitness), reassigned, older


def main() -> None:
    options = parser_of(__doc__).parse_args()
    warm_up()
    columns = "Map", "Landmarks", "Median ms", "99th ms", "METIS ms", "Fitness", "METIS's", "Lead"
    print_header("On-line", *columns, "Reassigned", "older")
    targets: list[Target] = []
    leads, reassigned, older = np.array(
        [measure(case, options.seeds, targets) for case in cases(options)]
    ).T
    if len(leads := leads[~np.isnan(leads)]):
        targets += [("least lead", leads.min(), 0, True), ("mean lead", leads.mean(), 0.5, True)]
    targets.append(("reassigned per arrival, mean", reassigned.mean(), 1.3, False))
    targets.append(("of those, older than cluster_size arrivals", older.mean(), 0.4, False))
    if not options.only:
        targets.append(("median step at 100,000 over 2,000", growth(), 1.5, False))
        targets.append(
            (
                "classic: warm less cold fitness, x 1000",
                1000 * warm_start_gain(options.seeds),
                0,
                True,
            )
        )
    print_targets("On-line targets", targets)


if __name__ == "__main__":
    main()
