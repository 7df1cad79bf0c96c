"""Levels: the graph of clusters is clustered as a map is, and so on up until a level is small.

Levels are brought up to date when they are asked for, so arrivals never wait for them. Each level
is edited by its difference, and so searches only around the clusters that changed.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.online import OnlineSearch
from map_clustering_ros.core.settings import Settings

MAX_LEVELS = 12
_LEAST_CLUSTER_SIZE = 4  # With less, levels would hardly shrink.


class HierarchyState(NamedTuple):
    """All that it takes to carry on with the upper levels. Nothing in it changes."""

    parents: Parents = ()
    next_ids: tuple[int, ...] = ()  # Also of levels that are gone, so that no id comes twice.


class _UpperLevel:
    """The clusters of one level, as the landmarks of the next."""

    def __init__(self, settings: Settings, parents: dict[int, int], next_id: int) -> None:
        self._graph, self._resumed = MapGraph(), parents
        self.search = OnlineSearch(self._graph, settings)
        self.search.state.next_id = next_id
        self._centres: dict[int, list[float]] = {}
        self._pairs = np.empty(0, np.int64)

    def follow(self, centres: dict[int, list[float]], pairs: Array) -> dict[int, int]:
        """Returns each cluster's parent."""
        graph, search = self._graph, self.search
        for pair in np.setdiff1d(self._pairs, pairs, assume_unique=True).tolist():
            graph.remove_route(*divmod(pair, 1 << 32))
        for pair in np.setdiff1d(pairs, self._pairs, assume_unique=True).tolist():
            graph.add_route(*divmod(pair, 1 << 32))
        for cluster in self._centres.keys() - centres.keys():
            graph.remove_landmark(cluster)
        if known := {k: v for k, v in self._resumed.items() if k in centres}:
            for cluster in known:
                graph.add_landmark(cluster, centres[cluster])
            ids = cast(list[int], graph.ids)
            search.resume(np.array([known.get(each, NONE) for each in ids]), search.state.next_id)
        for cluster, centre in centres.items():
            if self._centres.get(cluster) != centre:
                graph.add_landmark(cluster, centre)
        self._centres, self._pairs, self._resumed = centres, pairs, {}
        search.follow(graph.take_edits())
        search.publish()
        parents = search.cluster_ids(graph.present_slots()).tolist()
        return dict(zip(cast(Iterable[int], graph), parents, strict=True))


class Hierarchy:
    def __init__(self, state: HierarchyState) -> None:
        self.state = state
        self._levels: list[_UpperLevel] = []

    def follow(self, layout: Layout, clusters: Clusters, settings: Settings) -> HierarchyState:
        """Bring the upper levels up to date with the lowest, given as it is now."""
        size = max(settings.cluster_size, _LEAST_CLUSTER_SIZE)
        settings = settings.changed(cluster_size=size, max_radius=0.0, place_radius=0.0)
        former, parents = self.state, list[dict[int, int]]()
        while (level := len(parents)) < MAX_LEVELS - 1:
            pairs = layout.neighbours()
            # Islands cannot be grouped, so they do not count. A level that is there lasts longer.
            if len(np.unique(pairs)) <= (size if level >= len(former.parents) else size // 2):
                break
            if level == len(self._levels):
                resumed = (*former.parents[level:], {})[0], (*former.next_ids[level:], 0)[0]
                self._levels.append(_UpperLevel(settings, *resumed))
            upper = self._levels[level]
            upper.search.configure(settings)
            centres = dict(zip(clusters.ids.tolist(), clusters.centres.tolist(), strict=True))
            parents.append(upper.follow(centres, pairs[:, 0] << 32 | pairs[:, 1]))
            layout = upper.search.layout()
            clusters = layout.measure()
        for upper in self._levels[len(parents) :]:
            upper.follow({}, np.empty(0, np.int64))
        next_ids = tuple(upper.search.state.next_id for upper in self._levels)
        self.state = HierarchyState(tuple(parents), next_ids + former.next_ids[len(next_ids) :])
        return self.state
