"""Levels: the graph of clusters is clustered as a map is, and so on up until a level is small.

Levels are brought up to date when they are asked for, so arrivals never wait for them. Each level
is edited by its difference, and so searches only around the clusters that changed.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.online import OnlineSearch
from map_clustering_ros.core.settings import Settings

MAX_LEVELS = 12
_LEAST_CLUSTER_SIZE = 4  # With less, levels would hardly shrink.


class Remembered(NamedTuple):
    """A level of an earlier run."""

    parents: dict[int, int]
    next_id: int


class _UpperLevel:
    """The clusters of one level, as the landmarks of the next."""

    def __init__(self, settings: Settings, remembered: Remembered) -> None:
        self._graph, self.parents = MapGraph(), dict[int, int]()
        self.search = OnlineSearch(self._graph, settings)
        self._remembered = remembered.parents
        self._centres: dict[int, list[float]] = {}
        self._pairs = np.empty(0, np.int64)
        self.search.state.next_id = remembered.next_id

    def follow(self, centres: dict[int, list[float]], pairs: Array) -> None:
        graph, state = self._graph, self.search.state
        for pair in np.setdiff1d(self._pairs, pairs, assume_unique=True).tolist():
            graph.remove_route(*divmod(pair, 1 << 32))
        for pair in np.setdiff1d(pairs, self._pairs, assume_unique=True).tolist():
            graph.add_route(*divmod(pair, 1 << 32))
        for cluster in self._centres.keys() - centres.keys():
            graph.remove_landmark(cluster)
        if known := {k: v for k, v in self._remembered.items() if k in centres}:
            for cluster in known:
                graph.add_landmark(cluster, centres[cluster])
            graph.take_edits()
            state.resume(
                graph.present_slots(), np.array([known[cast(int, each)] for each in graph])
            )
        for cluster, centre in centres.items():
            if self._centres.get(cluster) != centre:
                graph.add_landmark(cluster, centre)
        self._centres, self._pairs, self._remembered = centres, pairs, {}
        self.search.follow(graph.take_edits())
        state.publish()
        parents = state.cluster_ids[graph.present_slots()].tolist()
        self.parents = dict(zip(cast(Iterable[int], graph), parents, strict=True))


class Hierarchy:
    def __init__(self) -> None:
        self._levels: list[_UpperLevel] = []
        self.parents: Parents = ()
        self.remembered: list[Remembered] = []

    @property
    def next_ids(self) -> list[int]:
        """By level, from the second up."""
        known = [upper.search.state.next_id for upper in self._levels]
        return known + [each.next_id for each in self.remembered[len(known) :]]

    def follow(self, layout: Layout, clusters: Clusters, settings: Settings) -> Parents:
        """For each level but the top, the parent of each cluster."""
        size = max(settings.cluster_size, _LEAST_CLUSTER_SIZE)
        settings = settings.changed(cluster_size=size, max_radius=0.0, place_radius=0.0)
        parents: list[dict[int, int]] = []
        while len(parents) < MAX_LEVELS - 1:
            ends, level = np.sort(layout.cluster_ids[layout.routes[layout.is_cut()]]), len(parents)
            # Islands cannot be grouped, so they do not count. A level that is there lasts longer.
            if len(np.unique(ends)) <= (size if level >= self._depth() else size // 2):
                break
            if level == len(self._levels):
                remembered = (*self.remembered[level:], Remembered({}, 0))[0]
                self._levels.append(_UpperLevel(settings, remembered))
            upper = self._levels[level]
            upper.search.configure(settings)
            centres = dict(zip(clusters.ids.tolist(), clusters.centres.tolist(), strict=True))
            upper.follow(centres, np.unique(ends[:, 0] << 32 | ends[:, 1]))
            parents.append(upper.parents)
            state = upper.search.state
            layout, clusters = state.layout(), state.clusters()
        for upper in self._levels[len(parents) :]:
            upper.follow({}, np.empty(0, np.int64))
        self.remembered = [each._replace(parents={}) for each in self.remembered]
        self.parents = tuple(parents)
        return self.parents

    def _depth(self) -> int:
        return max(len(self.parents), sum(bool(each.parents) for each in self.remembered))
