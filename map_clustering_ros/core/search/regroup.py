"""Merging adjacent clusters, and splitting what that gives."""

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import inner
from map_clustering_ros.core.search.bisection import Bisection, divide, enlist
from map_clustering_ros.core.search.rng import below
from map_clustering_ros.core.search.solution import (
    Solution,
    appraise,
    empty_out,
    join,
    open_cluster,
)
from map_clustering_ros.core.search.window import Window


@inner
def regroup(
    window: Window,
    solution: Solution,
    bisection: Bisection,
    start: int,
    merged: int,
    more: int,
    rng: Array,
) -> None:
    """Merge up to `merged` clusters at a landmark, and split them into that many plus `more`."""
    count, label = 0, solution.members[start].label
    enlist(bisection, start, start)
    while label != NONE:
        landmark = solution.clusters[label].first
        while landmark != NONE:
            if landmark != start:
                enlist(bisection, start, landmark)
            solution.members[landmark].label = NONE
            landmark = solution.members[landmark].next
        empty_out(solution.clusters[label])
        count += 1
        label = (
            _adjacent_to_piece(window, solution, bisection, start, rng) if count < merged else NONE
        )

    label = 0
    for piece in bisection.finished[
        : divide(window, bisection, start, max(count + more, 1), False, rng)
    ]:
        while label < solution.labels_used[0] and solution.clusters[label].size > 0:
            label += 1
        if label == solution.labels_used[0]:
            open_cluster(solution)
        solution.clusters[label].is_settled = False
        adopt(window, solution, bisection, piece, label)
    appraise(window, solution)


@inner
def adopt(
    window: Window, solution: Solution, bisection: Bisection, landmark: int, label: int
) -> None:
    """Put the finished piece that starts at this landmark into a cluster."""
    while landmark != NONE:
        join(window, solution, landmark, label)
        landmark = bisection.links[landmark].next


@inner
def _adjacent_to_piece(
    window: Window, solution: Solution, bisection: Bisection, landmark: int, rng: Array
) -> int:
    """The cluster at the far end of a random route out of the piece, or NONE."""
    exits = 0
    while landmark != NONE:
        site = window.sites[landmark]
        for arc in range(site.start, site.stop):
            label = solution.members[window.neighbours[arc]].label
            bisection.order[exits] = label
            exits += (label != NONE) & (exits < len(window.sites))
        landmark = bisection.links[landmark].next
    return bisection.order[below(rng, exits)] if exits > 0 else NONE
