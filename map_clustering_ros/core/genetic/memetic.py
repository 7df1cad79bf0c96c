"""The memetic engine's kernel: the genetic algorithm with local search, one window at a time."""

from typing import NamedTuple

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inner
from map_clustering_ros.core.genetic.chromosome import encode
from map_clustering_ros.core.genetic.niches import Niching, champions_of, find_niches, note_cuts
from map_clustering_ros.core.genetic.population import (
    Population,
    evaluate,
    express,
    mark_changed,
    next_generation,
    population_of,
    store,
)
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.fitness import Objective
from map_clustering_ros.core.search.id_matching import id_matching_of
from map_clustering_ros.core.search.local_search import (
    Workspace,
    keep_better,
    new_workspace,
    polish,
    rearrange,
    worth_of,
)
from map_clustering_ros.core.search.partition import Partition, mark_searched
from map_clustering_ros.core.search.rng import below
from map_clustering_ros.core.search.solution import (
    Solution,
    commit,
    new_solution,
    read_solution,
    value_of,
)
from map_clustering_ros.core.search.window import Tip, Window, open_window, slots_around, with_tip

_LEAST_GAIN = 1e-7  # Anything less is rounding, and no reason to reassign a landmark.


class Budget(NamedTuple):
    """The work spent on one window. Temperatures are in fitness times landmarks."""

    window_size: int
    regroups: int
    regroup_temperature: float
    sweeps: int
    sweep_temperature: float
    generations: int
    stability: float
    tip: Tip


@entry
def search_next(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    niching: Niching,
    budget: Budget,
    foci: Array,
    since: int,
    rng: Array,
) -> tuple[int, float]:
    """Search around the first of `foci` that was in no window after number `since`.

    Returns how many foci that has dealt with, and the gain in fitness.
    """
    landmarks, totals = partition.landmarks, partition.totals[0]
    done, gain = _skip(landmarks, foci, since), 0.0
    if done < len(foci):
        slots = slots_around(graph, partition, foci[done], budget.window_size, rng)
        clusters = totals.counted_clusters
        gain = _search(graph, partition, objective, genes, niching, budget, slots, rng)
        gain /= totals.landmarks
        # Where the number of clusters was far off, it may be so still.
        if abs(totals.counted_clusters - clusters) < 2:
            mark_searched(partition, slots)
    return _skip(landmarks, foci, since), gain


@inner
def _skip(landmarks: Array, foci: Array, since: int) -> int:
    for index in range(len(foci)):
        if landmarks[foci[index]].leader != NONE and landmarks[foci[index]].searched_at <= since:
            return index
    return len(foci)


@allocating
def _search(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    niching: Niching,
    budget: Budget,
    slots: Array,
    rng: Array,
) -> float:
    """Improve the present clustering, the elite, and let the population try to beat it."""
    window = with_tip(open_window(graph, partition, objective, slots), budget.tip)
    elite = new_solution(len(slots))
    read_solution(partition, window, elite)
    workspace = new_workspace(len(slots), id_matching_of(partition, slots), budget.stability)
    before, start = value_of(window, elite), worth_of(window, elite, workspace)

    # Only a hub's cluster outgrows a window, and little can be done for that one.
    ordinary = len(slots) <= budget.window_size
    steps = budget.regroups if ordinary else 1
    best = rearrange(window, elite, start, workspace, steps, budget.regroup_temperature, rng)
    worth = polish(
        window, workspace.current, workspace, budget.sweep_temperature, budget.sweeps, rng
    )
    best = keep_better(workspace.current, worth, elite, best)

    if ordinary and budget.generations > 0:
        population = population_of(genes, window, niching, rng)
        for _ in range(budget.generations):
            evaluate(window, population, workspace.current)
            find_niches(niching, population.cuts, population.values, population.niches, rng)
            best = _challenge(window, population, elite, best, workspace, budget, rng)
            population = next_generation(population, rng)
            _enter(window, elite, population, 1)  # In place of the second copy of the fittest.
            mark_changed(population, 1)
        store(genes, window, population)

    if best <= start + _LEAST_GAIN:
        return 0.0
    commit(graph, partition, window, elite)
    return value_of(window, elite) - before


@allocating
def _challenge(
    window: Window,
    population: Population,
    elite: Solution,
    best: float,
    workspace: Workspace,
    budget: Budget,
    rng: Array,
) -> float:
    """Give the best of one niche, or of all if there are none, local search against the elite."""
    child, champions = workspace.current, champions_of(population.values, population.niches)
    promising = champions[below(rng, len(champions)) if len(champions) > 1 else 0]
    express(window, population, promising, child)
    worth = polish(window, child, workspace, budget.sweep_temperature, budget.sweeps * 2 // 3, rng)
    _enter(window, child, population, promising)
    population.values[promising] = value_of(window, child)
    note_cuts(population.routes, child, population.cuts[promising])
    return keep_better(child, worth, elite, best)


@inner
def _enter(window: Window, solution: Solution, population: Population, individual: int) -> None:
    order = population.orders[individual]
    population.separators[individual] = encode(window, solution, order, population.scratch[0])
