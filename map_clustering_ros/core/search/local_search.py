"""Local search on one solution, by the paper's hill-climbing steps: move, merge and split."""

import math
from typing import NamedTuple

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import allocating, inner
from map_clustering_ros.core.search.annealing import Border, anneal, new_border
from map_clustering_ros.core.search.bisection import Bisection, new_bisection
from map_clustering_ros.core.search.fitness import SizeTotals
from map_clustering_ros.core.search.id_matching import IdMatching, match_ids
from map_clustering_ros.core.search.regroup import regroup
from map_clustering_ros.core.search.rng import below, tolerated_loss, uniform
from map_clustering_ros.core.search.solution import (
    Solution,
    copy_solution,
    new_solution,
    sizes_with,
    value_of,
)
from map_clustering_ros.core.search.window import Window, size_value

COLD = 0.006  # The temperature at which annealing ends.


class Workspace(NamedTuple):
    """What local search on one window works with."""

    current: Solution
    trial: Solution
    bisection: Bisection
    border: Border
    matching: IdMatching
    stability: float


@allocating
def new_workspace(size: int, matching: IdMatching, stability: float) -> Workspace:
    solutions = new_solution(size), new_solution(size)
    return Workspace(
        solutions[0], solutions[1], new_bisection(size), new_border(size), matching, stability
    )


@inner
def worth_of(window: Window, solution: Solution, workspace: Workspace) -> float:
    """A solution's value, less the charge for each published landmark that it reassigns."""
    value = value_of(window, solution)
    if workspace.stability > 0:
        value -= workspace.stability * match_ids(workspace.matching, solution.members)
    return value


@inner
def polish(
    window: Window, solution: Solution, workspace: Workspace, hot: float, sweeps: int, rng: Array
) -> float:
    """Anneal the solution's borders, and return its worth."""
    if workspace.stability > 0:
        match_ids(workspace.matching, solution.members)
    anneal(
        window,
        solution,
        workspace.border,
        workspace.matching,
        workspace.stability,
        hot,
        COLD,
        sweeps,
        rng,
    )
    return worth_of(window, solution, workspace)


@inner
def keep_better(solution: Solution, worth: float, elite: Solution, best: float) -> float:
    """Make the solution the elite if it is worth more, and return the elite's worth."""
    if worth <= best:
        return best
    copy_solution(solution, elite)
    return worth


@inner
def rearrange(
    window: Window,
    elite: Solution,
    best: float,
    workspace: Workspace,
    steps: int,
    temperature: float,
    rng: Array,
) -> float:
    """Walk from the elite by merging and splitting, and end in `workspace.current`.

    The elite takes any better solution on the way. Returns its worth.
    """
    current, trial, worth = workspace.current, workspace.trial, best
    copy_solution(elite, current)
    for step in range(steps):
        copy_solution(current, trial)
        more = _change_of_count(window, current, rng)
        merged = 2 + below(rng, 3) - (more > 0)
        regroup(
            window, trial, workspace.bisection, below(rng, len(window.sites)), merged, more, rng
        )
        if value_of(window, trial) == -math.inf:
            continue
        tried = polish(window, trial, workspace, COLD, 2, rng)
        if tried + tolerated_loss(rng, temperature * (1.0 - step / steps)) > worth:
            worth = tried
            copy_solution(trial, current)
            best = keep_better(trial, tried, elite, best)
    return best


@inner
def _change_of_count(window: Window, solution: Solution, rng: Array) -> int:
    """Mostly a step towards the best number of clusters, as nothing matters more than that."""
    if uniform(rng) < 0.1:
        return 2 * below(rng, 2) - 1
    sizes = sizes_with(window, solution)
    for more in (-1, 1):
        clusters = sizes.clusters + more
        if clusters >= 1:
            size_square = sizes.size_square * sizes.clusters / clusters
            gain = size_value(window.prices, SizeTotals(sizes.landmarks, clusters, size_square))
            if gain > size_value(window.prices, sizes) and uniform(rng) < 0.7:
                return more
    return 0
