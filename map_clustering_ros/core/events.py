"""Events: the cluster ids that come and go, with where their landmarks were or went."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array


class Event(NamedTuple):
    kind: Literal["created", "retired"]
    cluster: int
    related: tuple[int, ...] = ()  # Those it split from or merged into, the largest share first.


class EventLog:
    def __init__(self, cluster_ids: Array) -> None:
        ids, sizes = np.unique(cluster_ids[cluster_ids != NONE], return_counts=True)
        self._sizes = dict(zip(ids.tolist(), sizes.tolist(), strict=True))
        self._moves: list[tuple[int, int]] = []
        self.note = self._moves.append  # A landmark's former cluster and its next. NONE is none.

    def take(self) -> list[Event]:
        """What the moves since the last call come to: creations first, each kind by rising id."""
        sizes, created, retired = self._sizes, list[int](), list[int]()
        for _, cluster in self._moves:
            if cluster != NONE:
                sizes[cluster] = size = sizes.get(cluster, 0) + 1
                if size == 1:
                    created.append(cluster)
        for former, _ in self._moves:
            if former != NONE:
                sizes[former] -= 1
                if sizes[former] == 0:
                    del sizes[former]
                    retired.append(former)
        events = self._described(created, retired) if created or retired else []
        self._moves.clear()
        return events

    def _described(self, created: list[int], retired: list[int]) -> list[Event]:
        sources: dict[int, list[int]] = {cluster: [] for cluster in sorted(created)}
        targets: dict[int, list[int]] = {cluster: [] for cluster in sorted(retired)}
        for (former, cluster), _ in Counter(self._moves).most_common():
            if cluster in sources and former != NONE:
                sources[cluster].append(former)
            if former in targets and cluster != NONE:
                targets[former].append(cluster)
        return [
            *(Event("created", cluster, tuple(own)) for cluster, own in sources.items()),
            *(Event("retired", cluster, tuple(own)) for cluster, own in targets.items()),
        ]
