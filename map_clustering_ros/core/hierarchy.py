"""Levels: the graph of clusters is clustered as a map is, and so on up until a level is small.

Levels are brought up to date when they are asked for, so arrivals never wait for them. Each level
is edited by its difference, and so searches only around the clusters that changed.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from map_clustering_ros.core.arrays import Array
from map_clustering_ros.core.results import Clusters, Layout, Parents
from map_clustering_ros.core.settings import Settings

if TYPE_CHECKING:
    from map_clustering_ros.core.clusterer import MapClusterer

MAX_LEVELS = 12
_LEAST_CLUSTER_SIZE = 4  # With less, levels would hardly shrink.


class Remembered(NamedTuple):
    """A level of an earlier run."""

    parents: dict[int, int]
    next_id: int


class _Storey:
    """The clusters of one level, as the landmarks of the next."""

    def __init__(self, live: "MapClusterer", remembered: Remembered) -> None:
        self.live, self.parents = live, dict[int, int]()
        self._remembered = remembered.parents
        self._centres: dict[int, list[float]] = {}
        self._pairs = np.empty(0, np.int64)
        live.state.next_id = remembered.next_id

    def follow(self, centres: dict[int, list[float]], pairs: Array) -> None:
        live = self.live
        for pair in np.setdiff1d(self._pairs, pairs, assume_unique=True).tolist():
            live.remove_route(*divmod(pair, 1 << 32))
        for pair in np.setdiff1d(pairs, self._pairs, assume_unique=True).tolist():
            live.add_route(*divmod(pair, 1 << 32))
        for cluster in self._centres.keys() - centres.keys():
            live.remove_landmark(cluster)
        if self._remembered:
            self.parents = {k: v for k, v in self._remembered.items() if k in centres}
            for cluster in self.parents:
                live.add_landmark(cluster, centres[cluster])
            live.adopt(self.parents, {})
            self._remembered = {}
        for cluster, centre in centres.items():
            if self._centres.get(cluster) != centre:
                live.add_landmark(cluster, centre)
        self._centres, self._pairs = centres, pairs
        change = live.update()
        if change.assignment or change.removed:
            self.parents = self.parents | cast(dict[int, int], change.assignment)
            for gone in change.removed:
                del self.parents[cast(int, gone)]


class Hierarchy:
    def __init__(self, new_clusterer: "Callable[[], MapClusterer]") -> None:
        self._new_clusterer = new_clusterer
        self._storeys: list[_Storey] = []
        self.parents: Parents = ()
        self.remembered: list[Remembered] = []

    @property
    def next_ids(self) -> list[int]:
        """By level, from the second up."""
        known = [storey.live.state.next_id for storey in self._storeys]
        return known + [each.next_id for each in self.remembered[len(known) :]]

    def follow(self, layout: Layout, clusters: Clusters, settings: Settings) -> Parents:
        """For each level but the top, the parent of each cluster."""
        size = max(settings.cluster_size, _LEAST_CLUSTER_SIZE)
        upper = asdict(settings) | {"cluster_size": size, "max_radius": 0.0}
        parents: list[dict[int, int]] = []
        while len(parents) < MAX_LEVELS - 1:
            ends, level = np.sort(layout.cluster_ids[layout.routes[layout.is_cut()]]), len(parents)
            # Islands cannot be grouped, so they do not count. A level that is there lasts longer.
            if len(np.unique(ends)) <= (size if level >= self._depth() else size // 2):
                break
            if level == len(self._storeys):
                remembered = (*self.remembered[level:], Remembered({}, 0))[0]
                self._storeys.append(_Storey(self._new_clusterer(), remembered))
            storey = self._storeys[level]
            storey.live.configure(**upper)
            centres = dict(zip(clusters.ids.tolist(), clusters.centres.tolist(), strict=True))
            storey.follow(centres, np.unique(ends[:, 0] << 32 | ends[:, 1]))
            parents.append(storey.parents)
            state = storey.live.state
            layout, clusters = state.layout(), state.clusters()
        for storey in self._storeys[len(parents) :]:
            storey.follow({}, np.empty(0, np.int64))
        self.remembered = [each._replace(parents={}) for each in self.remembered]
        self.parents = tuple(parents)
        return self.parents

    def _depth(self) -> int:
        return max(len(self.parents), sum(bool(each.parents) for each in self.remembered))
