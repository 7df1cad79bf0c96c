"""Combining two clusterings of a window: each difference goes to the parent that does better."""

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, inlined, inner
from map_clustering_ros.core.search.id_matching import list_old_clusters, match_ids, new_id_matching
from map_clustering_ros.core.search.local_search import LEAST_GAIN, Workspace, merit_of
from map_clustering_ros.core.search.solution import (
    Solution,
    appraise_cluster,
    join,
    leave,
    open_cluster,
    value_of,
)
from map_clustering_ros.core.search.window import Window

# Rows of scratch. `_WISH` is the donor's label where it differs, and `_OTHER` is the label that a
# landmark of the patch does not have at the moment. The last two hold the patch that last came by.
_WISH, _OTHER, _PATCH, _QUEUE, _SEEN, _CHECKED = range(6)


@allocating
def combine(window: Window, child: Solution, donor: Solution, workspace: Workspace) -> bool:
    """Give the child each connected patch in which the donor differs, if that raises its merit.

    Returns whether it took any.
    """
    size = len(window.sites)
    pairing, rows = new_id_matching(size), np.empty((6, size), np.int64)
    for index in range(size):
        pairing.old[index] = donor.members[index].label
        rows[_SEEN, index] = rows[_CHECKED, index] = NONE
    list_old_clusters(pairing)
    match_ids(pairing, child.members)
    for index in range(size):
        label = donor.members[index].label
        if pairing.match[label] == NONE and child.labels_used[0] < size:
            pairing.match[label] = open_cluster(child)
        is_same = pairing.match[label] == child.members[index].label
        rows[_WISH, index] = NONE if is_same else pairing.match[label]
    return _take_better_patches(window, child, workspace, rows)


@inner
def _take_better_patches(
    window: Window, child: Solution, workspace: Workspace, rows: Array
) -> bool:
    first_merit = merit = merit_of(window, child, workspace)
    value, published = value_of(window, child), workspace.published
    for first in range(len(window.sites)):
        if rows[_WISH, first] == NONE:
            continue
        patch, price = rows[_PATCH, : _list_patch(window, rows, first)], 0.0
        for landmark in patch:
            home = published.match[published.old[landmark]]
            is_home = child.members[landmark].label == home
            price += published.prices[landmark] * (is_home - (rows[_OTHER, landmark] == home))
        _swap_labels(window, child, rows, patch)
        gain = value_of(window, child) - value
        if gain - workspace.charge * price > LEAST_GAIN and _is_connected(
            window, child, rows, patch
        ):
            value, merit = value + gain, merit + gain - workspace.charge * price
        else:
            _swap_labels(window, child, rows, patch)
    return merit > first_merit


@inlined
def _list_patch(window: Window, rows: Array, first: int) -> int:
    """List the differing landmarks that `first` reaches."""
    head, size = 0, 1
    rows[_PATCH, 0], rows[_OTHER, first], rows[_WISH, first] = first, rows[_WISH, first], NONE
    while head < size:
        site = window.sites[rows[_PATCH, head]]
        head += 1
        for arc in range(site.start, site.stop):
            other = window.neighbours[arc]
            if rows[_WISH, other] != NONE:
                rows[_OTHER, other], rows[_WISH, other] = rows[_WISH, other], NONE
                rows[_PATCH, size] = other
                size += 1
    return size


@inner
def _swap_labels(window: Window, child: Solution, rows: Array, patch: Array) -> None:
    for landmark in patch:
        label, rows[_OTHER, landmark] = rows[_OTHER, landmark], child.members[landmark].label
        leave(window, child, landmark)
        join(window, child, landmark, label)
        # NaN marks the clusters to appraise.
        child.clusters[label].shape = child.clusters[rows[_OTHER, landmark]].shape = np.nan
    for label in range(child.labels_used[0]):
        if np.isnan(child.clusters[label].shape):
            appraise_cluster(window, child, label)


@inner
def _is_connected(window: Window, child: Solution, rows: Array, patch: Array) -> bool:
    """Whether each cluster that the patch has entered or left is in one piece."""
    stamp = patch[0]
    for index in range(2 * len(patch)):
        landmark = patch[index // 2]
        label = rows[_OTHER, landmark] if index % 2 else child.members[landmark].label
        cluster = child.clusters[label]
        if rows[_CHECKED, label] == stamp or cluster.first == NONE:
            continue
        head, size = 0, 1
        rows[_CHECKED, label], rows[_QUEUE, 0], rows[_SEEN, cluster.first] = (
            stamp,
            cluster.first,
            stamp,
        )
        while head < size:
            site = window.sites[rows[_QUEUE, head]]
            head += 1
            for arc in range(site.start, site.stop):
                other = window.neighbours[arc]
                if child.members[other].label == label and rows[_SEEN, other] != stamp:
                    rows[_SEEN, other], rows[_QUEUE, size] = stamp, other
                    size += 1
        if size < cluster.size:
            return False
    return True
