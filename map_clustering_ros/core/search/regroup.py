"""The other two hill-climbing steps: merge adjacent clusters, and split what that gives."""

from map_clustering_ros.core.arrays import NONE, Array
from map_clustering_ros.core.compiled import inner
from map_clustering_ros.core.search.chance import below
from map_clustering_ros.core.search.division import Cutter, divide, enlist
from map_clustering_ros.core.search.draft import Draft, appraise, empty_out, join, open_cluster
from map_clustering_ros.core.search.window import Window


@inner
def regroup(
    window: Window, draft: Draft, cutter: Cutter, start: int, merged: int, more: int, rng: Array
) -> None:
    """Merge up to `merged` clusters at a landmark, and split them into that many plus `more`."""
    count, label = 0, draft.members[start].label
    enlist(cutter, start, start)
    while label != NONE:
        landmark = draft.clusters[label].first
        while landmark != NONE:
            if landmark != start:
                enlist(cutter, start, landmark)
            draft.members[landmark].label = NONE
            landmark = draft.members[landmark].next
        empty_out(draft.clusters[label])
        count += 1
        label = _adjacent_to_piece(window, draft, cutter, start, rng) if count < merged else NONE

    label = 0
    for piece in cutter.finished[: divide(window, cutter, start, max(count + more, 1), False, rng)]:
        while label < draft.labels_used[0] and draft.clusters[label].size > 0:
            label += 1
        if label == draft.labels_used[0]:
            open_cluster(draft)
        adopt(window, draft, cutter, piece, label)
    appraise(window, draft)


@inner
def adopt(window: Window, draft: Draft, cutter: Cutter, landmark: int, label: int) -> None:
    """Put the finished piece that starts at this landmark into a cluster."""
    while landmark != NONE:
        join(window, draft, landmark, label)
        landmark = cutter.links[landmark].next


@inner
def _adjacent_to_piece(
    window: Window, draft: Draft, cutter: Cutter, landmark: int, rng: Array
) -> int:
    """The cluster at the far end of a random route out of the piece, or NONE."""
    exits = 0
    while landmark != NONE:
        site = window.sites[landmark]
        for arc in range(site.start, site.stop):
            label = draft.members[window.neighbours[arc]].label
            cutter.order[exits] = label
            exits += (label != NONE) & (exits < len(window.sites))
        landmark = cutter.links[landmark].next
    return cutter.order[below(rng, exits)] if exits > 0 else NONE
