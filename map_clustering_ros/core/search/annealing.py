"""The first hill-climbing step: move a border landmark into an adjacent cluster."""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, inlined, inner
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.fitness import SizeTotals
from map_clustering_ros.core.search.id_matching import IdMatching
from map_clustering_ros.core.search.rng import below, tolerated_loss
from map_clustering_ros.core.search.solution import (
    Solution,
    join,
    leave,
    loss_of,
    sizes_with,
    sums_of,
)
from map_clustering_ros.core.search.window import (
    Window,
    forgiven,
    shape_value,
    size_value,
    sums_of_site,
)

_HOPELESS = 8.0  # A loss of so many temperatures is taken once in 3,000 tries, and not worth one.


class Border(NamedTuple):
    landmarks: Array  # (size,) those with a route to another cluster of the window
    listed: Array  # (size,)
    queue: Array  # (size,) for the check of connectivity
    seen: Array  # (size + 1,) the number of the check that last came by; the last entry counts


@allocating
def new_border(size: int) -> Border:
    rows = np.empty((4, size + 1), np.int64)
    for index in range(size + 1):
        rows[3, index] = 0
    return Border(rows[0], rows[1], rows[2], rows[3])


@inner
def anneal(
    window: Window,
    solution: Solution,
    border: Border,
    matching: IdMatching,
    charge: float,
    hot: float,
    cold: float,
    sweeps: int,
    rng: Array,
) -> None:
    """Sweep along the borders while cooling, and take moves by Metropolis's rule."""
    length = _list_border(window, solution, border)
    sizes = sizes_with(window, solution)
    # A move changes only the sum of squared sizes, to which this part of the value is inverse.
    infinite = SizeTotals(sizes.landmarks, sizes.clusters, np.inf)
    balance = size_value(window.prices, sizes) - size_value(window.prices, infinite)
    balance, size_square = balance * sizes.size_square, sizes.size_square
    temperature, cooling = hot, (cold / hot) ** (1.0 / max(sweeps - 1, 1))
    for _ in range(sweeps):
        index = 0
        while index < length:
            landmark = border.landmarks[index]
            target = _adjacent_cluster(window, solution, landmark, rng)
            if target == NONE:
                length -= 1
                border.listed[landmark], border.landmarks[index] = 0, border.landmarks[length]
                continue
            index += 1
            source, home = solution.members[landmark].label, matching.match[matching.old[landmark]]
            growth = _growth_of_squares(window, solution, sizes, landmark, target)
            gain = -balance * growth / (size_square * (size_square + growth))
            gain += charge * matching.prices[landmark] * ((target == home) - (source == home))
            if _try_move(window, solution, border, landmark, target, gain, temperature, rng):
                size_square += growth
                length = _list_neighbours(window, border, landmark, length)
        temperature *= cooling


@inlined
def _growth_of_squares(
    window: Window, solution: Solution, sizes: SizeTotals, landmark: int, target: int
) -> float:
    """What moving a landmark adds to the sum of squared sizes."""
    clusters, source, tip = solution.clusters, solution.members[landmark].label, window.tip
    growth = 2.0 * (clusters[target].size - clusters[source].size + 1.0)
    growing = solution.members[tip.landmark].label
    if tip.leeway == 0 or (growing != source and growing != target):
        return growth
    size = clusters[growing].size
    shrinks = growing == source and landmark != tip.landmark
    after = size - 1.0 if shrinks else clusters[target].size + 1.0
    return growth + forgiven(tip, sizes, size) - forgiven(tip, sizes, after)


@inlined
def _list_border(window: Window, solution: Solution, border: Border) -> int:
    """List both ends of each route that leaves a cluster which is not settled."""
    for landmark in range(len(window.sites)):
        border.listed[landmark] = 0
    length = 0
    for label in range(solution.labels_used[0]):
        cluster = solution.clusters[label]
        landmark, cluster.is_settled = NONE if cluster.is_settled else cluster.first, True
        while landmark != NONE:
            site = window.sites[landmark]
            for arc in range(site.start, site.stop):
                if solution.members[window.neighbours[arc]].label != label:
                    length = _list(border, landmark, length)
                    length = _list(border, window.neighbours[arc], length)
            landmark = solution.members[landmark].next
    return length


@inlined
def _list(border: Border, landmark: int, length: int) -> int:
    border.landmarks[length] = landmark  # It counts only if it is new, which spares a branch.
    length += 1 - border.listed[landmark]
    border.listed[landmark] = 1
    return length


@inlined
def _list_neighbours(window: Window, border: Border, landmark: int, length: int) -> int:
    site = window.sites[landmark]
    for arc in range(site.start, site.stop):
        length = _list(border, window.neighbours[arc], length)
    return length


@inlined
def _adjacent_cluster(window: Window, solution: Solution, landmark: int, rng: Array) -> int:
    site, own = window.sites[landmark], solution.members[landmark].label
    turn, before, after = site.start + below(rng, site.stop - site.start), NONE, NONE
    for arc in range(site.start, site.stop):
        label = solution.members[window.neighbours[arc]].label
        after = label if label != own else after
        before = after if arc <= turn else before
    return after if before == NONE else before


@inlined
def _try_move(
    window: Window,
    solution: Solution,
    border: Border,
    landmark: int,
    label: int,
    gain: float,
    temperature: float,
    rng: Array,
) -> bool:
    """Price a move, to which `gain` adds. The dear checks come only if it would be taken."""
    site, own = window.sites[landmark], solution.members[landmark].label
    source, target = solution.clusters[own], solution.clusters[label]
    if source.size < 2:
        return False
    into_source = into_target = 0
    for arc in range(site.start, site.stop):
        other = solution.members[window.neighbours[arc]].label
        into_source += other == own
        into_target += other == label
    shrunk = fitness.combined(sums_of(source), sums_of_site(site), -1.0, float(into_source))
    grown = fitness.combined(sums_of(target), sums_of_site(site), 1.0, float(into_target))
    source_shape, target_shape = (
        shape_value(window.prices, shrunk),
        shape_value(window.prices, grown),
    )
    gain += source_shape + target_shape - source.shape - target.shape + source.loss + target.loss
    if gain < -_HOPELESS * temperature:
        return False
    gain += tolerated_loss(rng, temperature)
    if gain <= 0 or (
        into_source > 1 and _is_cut_vertex(window, solution, border, landmark, into_source)
    ):
        return False
    target_loss = loss_of(window, solution.members, target.first, grown, landmark)
    if gain <= target_loss:
        return False
    source_loss = loss_of(window, solution.members, source.first, shrunk, landmark)
    if gain <= target_loss + source_loss:
        return False
    leave(window, solution, landmark)
    join(window, solution, landmark, label)
    source.shape, source.loss = source_shape, source_loss
    target.shape, target.loss = target_shape, target_loss
    return True


@inlined
def _is_cut_vertex(
    window: Window, solution: Solution, border: Border, landmark: int, neighbours: int
) -> bool:
    """Whether its cluster would fall apart without this landmark, which has `neighbours` in it."""
    seen, queue, label = border.seen, border.queue, solution.members[landmark].label
    seen[-1] += 2
    sought, reached = seen[-1] - 1, seen[-1]
    site = window.sites[landmark]
    for arc in range(site.start, site.stop):
        neighbour = window.neighbours[arc]
        if solution.members[neighbour].label == label:
            seen[neighbour], queue[0] = sought, neighbour
    seen[landmark] = seen[queue[0]] = reached
    missing, head, tail = neighbours - 1, 0, 1
    while head < tail and missing > 0:
        site = window.sites[queue[head]]
        head += 1
        for arc in range(site.start, site.stop):
            neighbour = window.neighbours[arc]
            inside = solution.members[neighbour].label == label
            missing -= seen[neighbour] == sought
            queue[tail] = neighbour
            tail += inside & (seen[neighbour] != reached)
            seen[neighbour] = reached
    return missing > 0
