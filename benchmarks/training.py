"""Train the supervised clusterer on small populations, and test it on others and on point sets.

A population is perturbed copies of a few optima of one map, labelled automatically by origin.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from peers import Case, cases, parser_of, print_header, print_row
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score

from map_clustering_ros import SupervisedClusterer, cluster
from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.genetic import niche_model
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.simulation.maps import mesh, town
from map_clustering_ros.simulation.points import planted_groups

Example = tuple[Array, Array]  # Distances and labels.

TRAINING_MAPS = 300


def perturbed(optimum: Layout, moves: int, rng: np.random.Generator) -> Array:
    """Which routes are cut after some landmarks on a border have changed sides."""
    copy = optimum._replace(cluster_ids=optimum.cluster_ids.copy())
    for _ in range(moves):
        landmark, neighbour = rng.permutation(rng.choice(copy.routes[copy.is_cut()]))
        copy.cluster_ids[landmark] = copy.cluster_ids[neighbour]
    return copy.is_cut()


def population(optima: list[Layout], size: int, rng: np.random.Generator) -> Example:
    """Groups of unequal size and spread, with exact copies among them."""
    origins = rng.choice(len(optima), size, p=rng.dirichlet([3] * len(optima)))
    spreads = rng.uniform(0, 0.06, len(optima)) * len(optima[0].cluster_ids)
    moves = spreads[origins] * rng.uniform(0, 2, size) * (rng.random(size) > 0.15)
    cuts = [perturbed(optima[each], int(n), rng) for each, n in zip(origins, moves, strict=True)]
    return cdist(cuts, cuts, "cityblock"), origins


def populations(maps: list[Case], sizes: range, seed: int) -> Iterator[Example]:
    """One for each of the maps that has more than one good optimum."""
    rng = np.random.default_rng(seed)
    for case in maps:
        optima = cluster(
            case.graph,
            alternatives=int(rng.integers(2, 5)),
            cluster_size=case.cluster_size,
            effort="quick",
            niching="none",  # The examples must not depend on the model that they replace.
            seed=int(rng.integers(2**32)),
        ).alternatives
        if len(optima) > 1:
            yield population([each.layout for each in optima], rng.choice(sizes), rng)


def towns(seeds: range) -> list[Case]:
    return [Case("town", town(90 + 37 * seed % 170, seed)) for seed in seeds]


def point_sets(seeds: range) -> Iterator[Example]:
    for points, groups in map(planted_groups, seeds):
        yield cdist(points, points), groups


def report(name: str, clusterer: SupervisedClusterer, examples: Iterator[Example]) -> None:
    truths, guesses, indices = [], [], []
    for distances, labels in examples:
        pairs = np.triu(distances) > 0
        truths += (labels[:, None] == labels)[pairs].tolist()
        guesses += (clusterer.co_membership(distances)[pairs] > 0.5).tolist()
        indices.append(adjusted_rand_score(labels, clusterer.partition(distances)))
    if indices:
        accuracy = balanced_accuracy_score(truths, guesses)
        print_row(name, len(indices), f"{accuracy:.3f}", f"{np.mean(indices):.3f}")


def report_all(clusterer: SupervisedClusterer, options: argparse.Namespace) -> None:
    count = options.seeds
    print_header("Accuracy", "Tested on", "Sets", "Pairs right, balanced", "Adjusted Rand index")
    unseen = towns(range(TRAINING_MAPS, TRAINING_MAPS + 2 * count))
    for size in (20, 50, 100):
        examples = populations(unseen, range(size, size + 1), size)
        report(f"other towns, populations of {size}", clusterer, examples)
    others = {"meshes": [Case("mesh", mesh(10 + n % 9, 12 + n % 5)) for n in range(count)]}
    others |= {case.name: [case] * count for case in cases(options) if options.maps}
    for name, maps in others.items():
        report(f"{name}, populations of 20", clusterer, populations(maps, range(20, 21), 1))
    report("planted points", clusterer, point_sets(range(count)))
    refitted = SupervisedClusterer().fit(point_sets(range(count, 2 * count)))
    report("planted points, fitted on other such sets", refitted, point_sets(range(count)))


def main() -> None:
    parser = parser_of(__doc__)
    parser.set_defaults(seeds=20)
    parser.add_argument("--write", action="store_true", help="replace the package's model")
    options = parser.parse_args()
    examples = list(populations(towns(range(TRAINING_MAPS)), range(10, 21), seed=0))
    trained = SupervisedClusterer().fit(examples).coefficients
    coefficients = {name: round(value, 3) for name, value in trained.items()}
    print(f"From {len(examples)} populations: {coefficients}")
    if options.write:
        lines = "".join(f'    "{name}": {value},\n' for name, value in coefficients.items())
        source = f'"""{niche_model.__doc__}"""\n\nCOEFFICIENTS = {{\n{lines}}}\n'
        Path(niche_model.__file__).write_text(source, encoding="utf-8")
    report_all(SupervisedClusterer(coefficients), options)


if __name__ == "__main__":
    main()
