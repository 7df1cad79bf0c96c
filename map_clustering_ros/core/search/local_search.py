"""Local search on one solution, and how solutions are compared.

A solution's *value* is its fitness times the map's landmarks. Its *merit* is that less the price of
the published landmarks that it reassigns.
"""

from typing import NamedTuple

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import allocating, inner
from map_clustering_ros.core.search.annealing import Border, anneal, new_border
from map_clustering_ros.core.search.bisection import Bisection, new_bisection
from map_clustering_ros.core.search.id_matching import IdMatching, match_ids, new_id_matching
from map_clustering_ros.core.search.solution import Solution, new_solution, value_of
from map_clustering_ros.core.search.window import Window

COLD = 0.006  # The temperature at which annealing ends. Lower only wastes the last sweeps.
LEAST_GAIN = 1e-7  # Anything less is rounding, and no reason to reassign a landmark.


class Workspace(NamedTuple):
    """What local search on one window works with."""

    trial: Solution
    best: Solution
    bisection: Bisection
    border: Border
    published: IdMatching
    charge: float  # The factor on the prices of `published`.


@allocating
def new_workspace(size: int) -> Workspace:
    """One in which reassignments are free."""
    trial, best = new_solution(size), new_solution(size)
    return Workspace(trial, best, new_bisection(size), new_border(size), new_id_matching(size), 0.0)


@allocating
def with_charge(own: Workspace, charge: float) -> Workspace:
    return Workspace(own.trial, own.best, own.bisection, own.border, own.published, charge)


@inner
def merit_of(window: Window, solution: Solution, workspace: Workspace) -> float:
    value = value_of(window, solution)
    if workspace.charge > 0:
        value -= workspace.charge * match_ids(workspace.published, solution.members)
    return value


@inner
def polish(
    window: Window, solution: Solution, workspace: Workspace, hot: float, sweeps: int, rng: Array
) -> float:
    """Anneal the borders of the clusters that are not settled, and return the merit."""
    published, charge = workspace.published, workspace.charge
    if charge > 0:
        match_ids(published, solution.members)
    anneal(window, solution, workspace.border, published, charge, hot, COLD, sweeps, rng)
    return merit_of(window, solution, workspace)
