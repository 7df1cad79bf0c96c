"""What the lasting population is worth: beside a fresh one, local search alone, and with niches.

Each figure is a mean over the maps, and each difference is paired by seed.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from peers import Case, cases, parser_of, print_header, print_row, print_targets

from map_clustering_ros import MapClusterer, warm_up
from map_clustering_ros.core.genetic import engines
from map_clustering_ros.simulation.discovery import Replay, arrivals

SAMPLE_PERIOD = 50
FIRST_SEED = 1000  # The tuning was chosen on other seeds.


class Variant(NamedTuple):
    settings: dict[str, object]
    tuning: dict[str, int] = {}  # noqa: RUF012


# The population's time goes to the elite. Niches pay for theirs with a mutation.
ALONE = {"generations": 0, "elite_mutations": 4, "elite_sweeps": 10}
VARIANTS = {
    "default": Variant({}),
    "fresh population": Variant({"warm_start": False}),
    "local search alone": Variant({}, ALONE),
    "the same at stability 0.025": Variant({"stability": 0.025}, ALONE),
    "niching kmeans": Variant({"niching": "kmeans"}, {"mutations": 1}),
    "niching supervised": Variant({"niching": "supervised"}, {"mutations": 1}),
}


def replay(case: Case, variant: Variant, seed: int, most: int) -> tuple[float, ...]:
    """The mean fitness, milliseconds, reassignments, and those of older landmarks."""
    steps, tuning = arrivals(case.graph)[:most], engines.ARRIVAL._replace(**variant.tuning)
    mutations = engines.WRONG_COUNT.elite_mutations + tuning.elite_mutations
    urgent = engines.WRONG_COUNT._replace(**variant.tuning | {"elite_mutations": mutations})
    with patch.multiple(engines, ARRIVAL=tuning, WRONG_COUNT=urgent):
        run = Replay(MapClusterer(cluster_size=case.cluster_size, seed=seed, **variant.settings))
        samples = islice(run.run(steps), SAMPLE_PERIOD - 1, None, SAMPLE_PERIOD)
        totals = [run.live.fitness().total for _ in samples]
    sums = 1000 * sum(run.seconds), run.reassigned, run.older_reassigned
    return np.mean(totals), *np.divide(sums, len(steps))


def all_variants(maps: list[Case], seed: int, most: int) -> np.ndarray:
    runs = [[replay(case, each, seed, most) for each in VARIANTS.values()] for case in maps]
    return np.mean(runs, axis=0)


def main() -> None:
    parser = parser_of(__doc__)
    parser.set_defaults(seeds=20)
    parser.add_argument("--arrivals", type=int, default=1500, help="the first so many of a map")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    maps = [case for case in cases(options) if SAMPLE_PERIOD <= len(case.graph) < 50_000]
    warm_up()
    with ProcessPoolExecutor(options.jobs) as pool:
        seeds = range(FIRST_SEED, FIRST_SEED + max(options.seeds, 2))
        runs = [pool.submit(all_variants, maps, seed, options.arrivals) for seed in seeds]
        results = np.swapaxes([run.result() for run in runs], 0, 1)
    columns = "Fitness", "Default's gain, x 1000", "Mean ms", "Reassigned", "of those, older"
    print_header("The population", "Search", *columns)
    gains = 1000 * (results[0, :, 0] - results[:, :, 0])
    errors = gains.std(axis=1, ddof=1) / np.sqrt(len(seeds))
    for name, runs, gain, error in zip(VARIANTS, results, gains.mean(axis=1), errors, strict=True):
        fitness, *rest = runs.mean(axis=0)
        difference = f"{gain:+.2f} ± {error:.2f}" if error else ""
        print_row(name, f"{fitness:.4f}", difference, *(f"{each:.2f}" for each in rest))
    times = results[:, :, 1].mean(axis=1)
    print_targets(
        "Population targets",
        [
            ("over a fresh one, standard errors", gains[1].mean() / errors[1], 3, True),
            ("time over a fresh one's", times[0] / times[1], 1.1, False),
            ("over local search alone, x 1000", gains[2].mean(), 0, True),
        ],
    )


if __name__ == "__main__":
    main()
