"""Mutation: a walk by two of the paper's hill-climbing steps, merging and splitting."""

import math

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import inner
from map_clustering_ros.core.search.fitness import SizeTotals
from map_clustering_ros.core.search.local_search import COLD, Workspace, merit_of, polish
from map_clustering_ros.core.search.regroup import regroup
from map_clustering_ros.core.search.rng import below, tolerated_loss, uniform
from map_clustering_ros.core.search.solution import (
    Solution,
    copy_solution,
    set_settled,
    sizes_with,
    value_of,
)
from map_clustering_ros.core.search.window import Window, size_value

_MOST_MERGED = 4  # Clusters in one step. With more, a fresh cut is rarely as good as they were.
_MENDING_SWEEPS = 2  # Over the new borders, before a step is judged.
_SPLIT_CONTESTANTS = 4  # A split goes to the largest cluster at this many random landmarks.
_RANDOM_COUNT_RATE = 0.1  # Steps that add or drop a cluster although the count is right,
_RIGHT_COUNT_RATE = 0.7  # and that do so where it is wrong.


@inner
def mutate(
    window: Window,
    child: Solution,
    workspace: Workspace,
    steps: int,
    temperature: float,
    rng: Array,
) -> float:
    """Walk on from the child, and return the merit of the best on the way: `workspace.best`."""
    trial, merit = workspace.trial, merit_of(window, child, workspace)
    set_settled(child, True)
    copy_solution(child, workspace.best)
    best_merit = merit
    for step in range(steps):
        copy_solution(child, trial)
        more = _change_of_count(window, child, rng)
        merged = 2 + below(rng, _MOST_MERGED - 1) - (more > 0)
        start = _in_large_cluster(child, _SPLIT_CONTESTANTS if more > 0 else 1, rng)
        regroup(window, trial, workspace.bisection, start, merged, more, rng)
        if value_of(window, trial) == -math.inf:
            continue
        tried = polish(window, trial, workspace, COLD, _MENDING_SWEEPS, rng)
        if tried + tolerated_loss(rng, temperature * (1.0 - step / steps)) > merit:
            merit = tried
            copy_solution(trial, child)
            if merit > best_merit:
                best_merit = merit
                copy_solution(trial, workspace.best)
    return best_merit


@inner
def _in_large_cluster(solution: Solution, contestants: int, rng: Array) -> int:
    winner, largest = 0, 0.0
    for _ in range(contestants):
        landmark = below(rng, len(solution.members))
        size = solution.clusters[solution.members[landmark].label].size
        if size > largest:
            winner, largest = landmark, size
    return winner


@inner
def _change_of_count(window: Window, solution: Solution, rng: Array) -> int:
    """Mostly a step towards the best number of clusters, as nothing matters more than that."""
    sizes = sizes_with(window, solution)
    if uniform(rng) < _RANDOM_COUNT_RATE:
        return 2 * below(rng, 2) - 1
    for more in range(-1, 2, 2):
        clusters = sizes.clusters + more
        if clusters >= 1:
            size_square = sizes.size_square * sizes.clusters / clusters
            value = size_value(window.prices, SizeTotals(sizes.landmarks, clusters, size_square))
            if value > size_value(window.prices, sizes) and uniform(rng) < _RIGHT_COUNT_RATE:
                return more
    return 0
