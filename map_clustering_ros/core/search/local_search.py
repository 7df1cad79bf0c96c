"""Local search on one draft, by the paper's hill-climbing steps: move, merge and split."""

import math
from typing import NamedTuple

from map_clustering_ros.core.arrays import Array
from map_clustering_ros.core.compiled import allocating, inner
from map_clustering_ros.core.fitness import Census
from map_clustering_ros.core.search.chance import below, tolerated_loss, uniform
from map_clustering_ros.core.search.division import Cutter, new_cutter
from map_clustering_ros.core.search.draft import Draft, census_with, copy_draft, new_draft, value_of
from map_clustering_ros.core.search.heirs import Lineage, find_heirs
from map_clustering_ros.core.search.moves import Border, anneal, new_border
from map_clustering_ros.core.search.regroup import regroup
from map_clustering_ros.core.search.window import Window, size_value

COLD = 0.006  # The temperature at which annealing ends.


class Climber(NamedTuple):
    """What local search on one window works with."""

    current: Draft
    trial: Draft
    cutter: Cutter
    border: Border
    lineage: Lineage
    stability: float


@allocating
def new_climber(size: int, lineage: Lineage, stability: float) -> Climber:
    drafts = new_draft(size), new_draft(size)
    return Climber(drafts[0], drafts[1], new_cutter(size), new_border(size), lineage, stability)


@inner
def worth_of(window: Window, draft: Draft, climber: Climber) -> float:
    """A draft's value, less the charge for each published landmark that it reassigns."""
    value = value_of(window, draft)
    if climber.stability > 0:
        value -= climber.stability * find_heirs(climber.lineage, draft.members)
    return value


@inner
def polish(
    window: Window, draft: Draft, climber: Climber, hot: float, sweeps: int, rng: Array
) -> float:
    """Anneal the draft's borders, and return its worth."""
    if climber.stability > 0:
        find_heirs(climber.lineage, draft.members)
    anneal(
        window, draft, climber.border, climber.lineage, climber.stability, hot, COLD, sweeps, rng
    )
    return worth_of(window, draft, climber)


@inner
def keep_better(draft: Draft, worth: float, elite: Draft, best: float) -> float:
    """Make the draft the elite if it is worth more, and return the elite's worth."""
    if worth <= best:
        return best
    copy_draft(draft, elite)
    return worth


@inner
def rearrange(
    window: Window,
    elite: Draft,
    best: float,
    climber: Climber,
    steps: int,
    temperature: float,
    rng: Array,
) -> float:
    """Walk from the elite by merging and splitting, and leave the walk's end in `climber.current`.

    The elite takes any better draft on the way. Returns its worth.
    """
    current, trial, worth = climber.current, climber.trial, best
    copy_draft(elite, current)
    for step in range(steps):
        copy_draft(current, trial)
        more = _change_of_count(window, current, rng)
        merged = 2 + below(rng, 3) - (more > 0)
        regroup(window, trial, climber.cutter, below(rng, len(window.sites)), merged, more, rng)
        if value_of(window, trial) == -math.inf:
            continue
        tried = polish(window, trial, climber, COLD, 2, rng)
        if tried + tolerated_loss(rng, temperature * (1.0 - step / steps)) > worth:
            worth = tried
            copy_draft(trial, current)
            best = keep_better(trial, tried, elite, best)
    return best


@inner
def _change_of_count(window: Window, draft: Draft, rng: Array) -> int:
    """Mostly a step towards the best number of clusters, as nothing matters more than that."""
    if uniform(rng) < 0.1:
        return 2 * below(rng, 2) - 1
    census = census_with(window, draft)
    for more in (-1, 1):
        clusters = census.clusters + more
        if clusters >= 1:
            size_square = census.size_square * census.clusters / clusters
            gain = size_value(window.prices, Census(census.landmarks, clusters, size_square))
            if gain > size_value(window.prices, census) and uniform(rng) < 0.7:
                return more
    return 0
