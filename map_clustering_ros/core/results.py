"""What a clusterer hands out. Nothing here changes afterwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from map_clustering_ros.core.arrays import NONE, Array
from map_clustering_ros.core.errors import MapError
from map_clustering_ros.core.graph import MapGraph
from map_clustering_ros.core.interchange import to_networkx
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.core.values import LandmarkId

if TYPE_CHECKING:
    import networkx as nx

    from map_clustering_ros.core.planning.planner import Plan, Planner

Parents: TypeAlias = tuple[dict[int, int], ...]  # For each level but the top, by cluster id.


@dataclass(frozen=True)
class Fitness:
    """The weighted total and its five components, each from 0 to 1."""

    total: float
    visibility: float
    parallel_efficiency: float
    predictability: float
    homogeneity: float
    regularity: float


@dataclass(frozen=True)
class Change:
    """What differs since the last change that was handed out. It is false if nothing does."""

    assignment: dict[LandmarkId, int]  # New and reassigned landmarks only.
    removed: list[LandmarkId]
    moved: list[LandmarkId]  # Known before, and now at another position.

    def __bool__(self) -> bool:
        return bool(self.assignment or self.removed or self.moved)


class Clusters(NamedTuple):
    """A row for each cluster, by rising id."""

    ids: Array
    sizes: Array
    centres: Array  # (clusters, 3)
    radii: Array


class Layout(NamedTuple):
    """A clustered map as plain arrays, with a row for each landmark."""

    positions: Array  # (n, 3)
    cluster_ids: Array  # (n,)
    routes: Array  # (routes, 2) rows

    @classmethod
    def of(cls, graph: MapGraph, cluster_by_slot: Array) -> "Layout":
        slots = graph.present_slots()
        rows = np.full(len(graph.arrays.present), NONE)
        rows[slots] = np.arange(len(slots))
        return cls(graph.arrays.position[slots], cluster_by_slot[slots], rows[graph.route_slots()])

    def only(self, cluster_ids: Array) -> "Layout":
        """The part that these clusters make up."""
        kept = np.isin(self.cluster_ids, cluster_ids)
        routes = self.routes[kept[self.routes[:, 0]] & kept[self.routes[:, 1]]]
        return Layout(self.positions[kept], self.cluster_ids[kept], (kept.cumsum() - 1)[routes])

    def measure(self) -> Clusters:
        ids, rows, sizes = np.unique(self.cluster_ids, return_inverse=True, return_counts=True)
        sums = [np.bincount(rows, axis, len(ids)) for axis in self.positions.T]
        centres, radii = np.column_stack(sums) / sizes[:, None], np.zeros(len(ids))
        np.maximum.at(radii, rows, np.linalg.norm(self.positions - centres[rows], axis=1))
        return Clusters(ids, sizes, centres, radii)

    def cluster_sizes(self) -> Array:
        return np.unique(self.cluster_ids, return_counts=True)[1]

    def is_cut(self) -> Array:
        """For each route, whether it joins two clusters."""
        return self.cluster_ids[self.routes[:, 0]] != self.cluster_ids[self.routes[:, 1]]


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
    clusters: Clusters = field(repr=False)
    cluster_by_slot: Array = field(repr=False)
    history: tuple[float, ...] = field(default=(), repr=False)  # The fitness by generation.
    alternatives: tuple["Clustering", ...] = field(default=(), repr=False)  # Best first.
    distance: int = field(default=0, repr=False)  # Routes that only it, or only the best, cuts.

    known_parents: Parents | None = field(default=None, repr=False)  # From a live clusterer.

    @cached_property
    def assignment(self) -> dict[LandmarkId, int]:
        """Each landmark's cluster id."""
        cluster_ids = self.cluster_by_slot[self.graph.present_slots()]
        return dict(zip(self.graph, cluster_ids.tolist(), strict=True))

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.graph, self.cluster_by_slot)

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        """These clusters, then clusters of those, and so on until a level is small."""
        from map_clustering_ros.core.clusterer import MapClusterer
        from map_clustering_ros.core.hierarchy import Hierarchy

        parents = self.known_parents
        if parents is None:
            parents = Hierarchy(MapClusterer).follow(self.layout, self.clusters, self.settings)
        return levels_of(self.graph, self.layout, self.clusters, parents)

    def plan(self, start: LandmarkId, goal: LandmarkId) -> "Plan":
        """The cheapest path. Raises `NoPathError`, or `MapError` for an unknown landmark."""
        return self._planner.plan(start, goal)

    @cached_property
    def _planner(self) -> "Planner":
        from map_clustering_ros.core.planning.planner import Planner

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
