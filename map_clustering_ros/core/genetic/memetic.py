"""The memetic engine's kernel: the genetic algorithm with local search, one window at a time.

The *elite* is the published clustering. Reassigning a landmark is dear for a change that has just
been found, and cheap for one that the population has held for a while: most changes that look good
for a moment are undone by the next few arrivals.
"""

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inner
from map_clustering_ros.core.genetic.crossover import combine
from map_clustering_ros.core.genetic.individuals import Individuals, express, insert, rate, select
from map_clustering_ros.core.genetic.tuning import Tuning
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.fitness import Objective
from map_clustering_ros.core.search.id_matching import read_published
from map_clustering_ros.core.search.local_search import (
    LEAST_GAIN,
    Workspace,
    merit_of,
    new_workspace,
    polish,
    with_charge,
)
from map_clustering_ros.core.search.mutation import mutate
from map_clustering_ros.core.search.partition import Partition, mark_searched
from map_clustering_ros.core.search.solution import (
    Solution,
    commit,
    copy_solution,
    new_solution,
    read_solution,
    set_settled,
    value_of,
)
from map_clustering_ros.core.search.stability import set_prices
from map_clustering_ros.core.search.window import Tip, Window, open_window, slots_around, with_tip


@entry
def search_next(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    individuals: Individuals,
    tuning: Tuning,
    window_size: int,
    stability: float,
    tip: Tip,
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
        slots = slots_around(graph, partition, foci[done], window_size, rng)
        window = with_tip(open_window(graph, partition, objective, slots), tip)
        elite, workspace = new_solution(len(slots)), new_workspace(len(slots))
        read_solution(partition, window, elite)
        if stability > 0:
            read_published(partition, slots, workspace.published)
            set_prices(partition, window, elite, stability, workspace.published)
            workspace = with_charge(workspace, tuning.untried_charge)
        first_value, first_count = value_of(window, elite), totals.counted_clusters
        is_hub = len(slots) > window_size  # Only its cluster outgrows a window, and little helps.
        if _evolve(window, elite, individuals, workspace, tuning, is_hub, totals.windows, rng):
            commit(graph, partition, window, elite)
            gain = (value_of(window, elite) - first_value) / totals.landmarks
        # Where the number of clusters was far off, it may be so still.
        if abs(totals.counted_clusters - first_count) < 2:
            mark_searched(partition, slots)
    return _skip(landmarks, foci, since), gain


@inner
def _skip(landmarks: Array, foci: Array, since: int) -> int:
    for index in range(len(foci)):
        if landmarks[foci[index]].leader != NONE and landmarks[foci[index]].searched_at <= since:
            return index
    return len(foci)


@allocating
def _evolve(
    window: Window,
    elite: Solution,
    individuals: Individuals,
    untried: Workspace,
    tuning: Tuning,
    is_hub: bool,
    now: int,
    rng: Array,
) -> bool:
    """The elite's own generation, then the population's. Returns whether the elite has improved."""
    child, is_priced = new_solution(len(window.sites)), untried.charge > 0
    proven = with_charge(untried, tuning.proven_charge * is_priced)
    breeding = with_charge(untried, tuning.breeding_charge * is_priced)

    copy_solution(elite, child)
    mutations = min(tuning.elite_mutations, 1) if is_hub else tuning.elite_mutations
    _breed(window, child, untried, tuning, mutations, tuning.elite_sweeps, rng)
    has_improved = _lead(window, child, elite, untried) > LEAST_GAIN
    if has_improved:
        copy_solution(child, elite)

    allowance = tuning.tolerance * len(window.sites)
    for _ in range(0 if is_hub else tuning.generations):
        # Select, and combine with the elite, which takes what has lasted and pays.
        parent = select(individuals, now - tuning.probation, tuning.contestants, rng)
        if parent == NONE:
            copy_solution(elite, child)
        else:
            express(window, individuals.genes, parent, elite, child, untried.border.queue)
            has_improved |= combine(window, elite, child, proven)
            rate(individuals, parent, _lead(window, child, elite, breeding) + allowance, now)
        # Mutate and improve.
        _breed(window, child, breeding, tuning, tuning.mutations, tuning.sweeps, rng)
        has_improved |= combine(window, elite, child, untried)
        # Insert.
        lead = _lead(window, child, elite, breeding) + allowance
        if lead > LEAST_GAIN:
            insert(window, individuals, lead, now, elite, child, rng)
    return has_improved


@allocating
def _breed(
    window: Window,
    child: Solution,
    workspace: Workspace,
    tuning: Tuning,
    mutations: int,
    sweeps: int,
    rng: Array,
) -> None:
    """Mutate the child and improve it. Without a tolerance it ends as the best on that way."""
    best_merit = mutate(window, child, workspace, mutations, tuning.mutation_temperature, rng)
    set_settled(child, False)
    merit = polish(window, child, workspace, tuning.sweep_temperature, sweeps, rng)
    if tuning.recombines and combine(window, child, workspace.best, workspace):
        merit = merit_of(window, child, workspace)
    if merit < best_merit and tuning.tolerance == 0:
        copy_solution(workspace.best, child)


@inner
def _lead(window: Window, child: Solution, elite: Solution, workspace: Workspace) -> float:
    return merit_of(window, child, workspace) - merit_of(window, elite, workspace)
