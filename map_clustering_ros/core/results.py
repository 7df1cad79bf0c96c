"""What a clusterer hands out. Nothing here changes afterwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.cluster_graph import cluster_graph_of, goal_of
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.core.graph.locator import Locator
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.networkx import to_networkx
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.hierarchy import Hierarchy, HierarchyState
from map_clustering_ros.core.planning.planner import Plan, Planner
from map_clustering_ros.core.search.fitness import Fitness
from map_clustering_ros.core.settings import Settings

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Level:
    """The clusters of one level. Sizes, centres and radii are those of their landmarks."""

    clusters: Clusters
    parents: dict[int, int]  # Each cluster's cluster on the next level; empty on the top one.
    layout: Layout = field(repr=False)
    landmarks: Iterable[LandmarkId] = field(repr=False)  # In the order of the layout.

    @cached_property
    def assignment(self) -> dict[LandmarkId, int]:
        """Each landmark's cluster id on this level."""
        return dict(zip(self.landmarks, self.layout.cluster_ids.tolist(), strict=True))

    @property
    def parent_ids(self) -> Array:
        """For each row of `clusters`; NONE on the top level."""
        return np.array([self.parents.get(each, NONE) for each in self.clusters.ids.tolist()], int)


def levels_of(
    landmarks: Iterable[LandmarkId], layout: Layout, clusters: Clusters, parents: Parents
) -> tuple[Level, ...]:
    levels = [Level(clusters, (*parents, {})[0], layout, landmarks)]
    for above in (*parents, {})[1:]:
        below = levels[-1]
        rows = np.searchsorted(below.clusters.ids, below.layout.cluster_ids)
        upper = layout._replace(cluster_ids=below.parent_ids[rows])
        levels.append(Level(upper.measure(), above, upper, landmarks))
    return tuple(levels)


@dataclass(frozen=True, eq=False)
class Clustering:
    """A map and its clusters."""

    graph: MapGraph
    settings: Settings = field(repr=False)
    fitness: Fitness
    cluster_by_slot: Array = field(repr=False)
    history: tuple[float, ...] = field(default=(), repr=False)  # The fitness by generation.
    alternatives: tuple["Clustering", ...] = field(default=(), repr=False)  # Best first.
    distance: int = field(default=0, repr=False)  # Routes that only it, or only the best, cuts.
    founders: Array | None = field(default=None, repr=False)  # A slot for each landmark.
    known_levels: HierarchyState = field(default=HierarchyState(), repr=False)  # To carry on from.

    @cached_property
    def assignment(self) -> dict[LandmarkId, int]:
        """Each landmark's cluster id."""
        cluster_ids = self.cluster_by_slot[self.graph.present_slots()]
        return dict(zip(self.graph, cluster_ids.tolist(), strict=True))

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.graph, self.cluster_by_slot, self.founders)

    @cached_property
    def clusters(self) -> Clusters:
        return self.layout.measure()

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        """These clusters, then clusters of those, and so on until a level is small."""
        parents, _ = Hierarchy(self.known_levels).follow(self.layout, self.clusters, self.settings)
        return levels_of(self.graph, self.layout, self.clusters, parents)

    def cluster_at(self, point: Sequence[float] | Array) -> int | None:
        """That of the nearest landmark, or None outside the map. A 2D point ignores heights."""
        slot = self._locator.slot_at(point)
        return None if slot == NONE else int(self.cluster_by_slot[slot])

    def cluster_graph(self, level: int = 0) -> "nx.Graph":
        """Cluster ids with `size`, `goal` and `polygon`, and edges with `gateways`."""
        if level == 0:  # It needs no upper levels.
            return cluster_graph_of(list(self.graph), self.layout, self.clusters)
        if level not in range(len(self.levels)):
            raise MapError(f"level must be from 0 to {len(self.levels) - 1}, not {level!r}")
        return cluster_graph_of(
            list(self.graph), self.levels[level].layout, self.levels[level].clusters
        )

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self.graph)

    def plan(self, start: LandmarkId, goal: LandmarkId) -> Plan:
        """The cheapest path. Raises `NoPathError`, or `MapError` for an unknown landmark."""
        return self._planner.plan(start, goal)

    def plan_to_cluster(self, start: LandmarkId, cluster: int) -> Plan:
        """The cheapest path to a cluster's goal."""
        return self.plan(start, goal_of(self.graph, self.cluster_by_slot, cluster))

    @cached_property
    def _planner(self) -> Planner:
        planner = Planner(self.graph)
        planner.follow(self.graph.present_slots(), self.layout.cluster_ids)
        planner.follow_levels([level.parents for level in self.levels])
        return planner

    @staticmethod
    def checked(result: object) -> "Clustering":
        if not isinstance(result, Clustering):
            kind = type(result).__name__
            raise MapError(f"expected the result of cluster() or of clustering(), not a {kind}")
        return result

    def to_networkx(self) -> "nx.Graph":
        """A graph whose nodes carry `pos` and `cluster`; directed if a route is one-way."""
        return to_networkx(self.graph, self.assignment)
