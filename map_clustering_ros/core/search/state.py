"""All that a clusterer remembers, and the steps on it that both engines share."""

import math
from collections.abc import Collection

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.search.fitness import Fitness, Objective
from map_clustering_ros.core.search.id_matching import publish
from map_clustering_ros.core.search.impose import impose
from map_clustering_ros.core.search.partition import Partition, components, fit_box
from map_clustering_ros.core.search.repair import repair
from map_clustering_ros.core.search.rng import seeded
from map_clustering_ros.core.settings import Settings


class State:
    def __init__(self, graph: MapGraph, settings: Settings) -> None:
        self.graph, self.settings = graph, settings
        self.objective = Objective.of(settings)
        self.partition = Partition.empty()
        self.genes = np.zeros((0, settings.population_size), np.float32)  # (slots, individuals)
        self.rng = seeded(settings.seed)
        self._keep_up_with_graph()

    @property
    def arrays(self) -> tuple[MapArrays, Partition, Objective]:
        """The first arguments of most kernels."""
        self._keep_up_with_graph()  # A route that waits makes the graph grow, and is no edit.
        return self.graph.arrays, self.partition, self.objective

    @property
    def cluster_ids(self) -> Array:
        """By slot, as of the last `publish`; NONE where there is no landmark."""
        self._keep_up_with_graph()
        return self.partition.landmarks["published_id"]

    @property
    def landmark_count(self) -> int:
        """As of the last `repair`."""
        return int(self.partition.totals["landmarks"][0])

    @property
    def next_id(self) -> int:
        """The id that the next new cluster gets."""
        return int(self.partition.totals["next_id"][0])

    @next_id.setter
    def next_id(self, value: int) -> None:
        self.partition.totals["next_id"] = value

    @property
    def windows(self) -> int:
        """How many searches there have been."""
        return int(self.partition.totals["windows"][0])

    @property
    def counted_clusters(self) -> float:
        """The clusters that are no islands."""
        return float(self.partition.totals["counted_clusters"][0])

    @property
    def counted_landmarks(self) -> float:
        """The landmarks in those clusters."""
        return float(self.partition.totals["counted_landmarks"][0])

    @property
    def cluster_count(self) -> int:
        return int(np.count_nonzero(self.partition.clusters["size"][: len(self.graph.ids)]))

    def degree_at(self, slot: int) -> int:
        return int(self.partition.landmarks["degree"][slot])

    def cluster_size_at(self, slot: int) -> int:
        leader = self.partition.landmarks["leader"][slot]
        return 0 if leader == NONE else int(self.partition.clusters["size"][leader])

    def searched_since(self, windows: int) -> Array:
        return np.flatnonzero(self.partition.landmarks["searched_at"] > windows)

    def change_settings(self, settings: Settings) -> Array:
        """Restore the guarantees under other settings, and return where to search."""
        former, objective = self.settings, self.objective
        self.settings, self.objective = settings, Objective.of(settings)
        if settings.seed != former.seed:
            self.rng = seeded(settings.seed)
        if (settings.population_size, settings.engine) != (former.population_size, former.engine):
            self.genes = np.zeros((len(self.genes), settings.population_size), np.float32)
        slots = self.graph.present_slots()
        if (settings.cluster_size, settings.max_radius) != (former.cluster_size, former.max_radius):
            return self.repair(self.partition.dissolve(self.leaders_of(slots), former.cluster_size))
        return slots if self.objective != objective else slots[:0]

    @property
    def surplus(self) -> float:
        """How many more clusters there are than `cluster_size` calls for."""
        return self.counted_clusters - self.counted_landmarks / self.settings.cluster_size

    @property
    def overdue(self) -> float:
        """The landmarks beyond those at which one more cluster fits better, or 0.

        It is negative where one cluster fewer does.
        """
        landmarks, clusters = self.counted_landmarks, self.counted_clusters
        size = self.settings.cluster_size
        fewest, most = (size * math.sqrt(clusters * (clusters + step)) for step in (-1, 1))
        return landmarks - min(max(landmarks, fewest), most)

    def leaders_of(self, slots: Array) -> Array:
        return np.unique(self.partition.landmarks["leader"][slots])

    def divide_anew(self, leaders: Array) -> Array:
        """Treat these clusters' landmarks as new, but for their ids. Returns where to search."""
        return self.repair(self.partition.dissolve(leaders, self.settings.cluster_size))

    def repair(
        self, reshaped: Collection[int] | Array, moved: Collection[int] | Array = ()
    ) -> Array:
        """Restore the guarantees after edits at these slots, and return where to search."""
        edited = _newest_first(reshaped), _newest_first(moved)
        return repair(*self.arrays, self.genes, *edited, self.rng)

    def impose(self, slots: Array, labels: Array) -> None:
        """Start from a given clustering: `labels` numbers the cluster of each slot, from 0 up."""
        impose(*self.arrays, slots, labels)

    def resume(self, slots: Array, cluster_ids: Array) -> None:
        """Start from a clustering that was published under these ids."""
        if len(slots) == 0:
            return
        self.impose(slots, np.unique(cluster_ids, return_inverse=True)[1])
        self.inherit_ids(slots, cluster_ids)
        self.repair((), moved=slots)

    def inherit_ids(self, slots: Array, cluster_ids: Array) -> None:
        """Take these as what was last published of all landmarks. NONE is one that is new."""
        ids, firsts, rows = np.unique(cluster_ids, return_index=True, return_inverse=True)
        self.partition.landmarks["published_id"][slots] = cluster_ids
        self.partition.landmarks["published_leader"][slots] = np.where(
            ids == NONE, NONE, slots[firsts]
        )[rows]
        self.partition.mark_unreported(slots)
        self.next_id = max(self.next_id, cluster_ids.max(initial=NONE) + 1)

    def publish(self) -> Array:
        """Give each cluster its id, and return the slots where that changed."""
        return publish(self.partition)

    def tighten_box(self) -> None:
        fit_box(self.graph.arrays, self.partition.box)
        self.partition.totals["box_edits"] = 0

    def fitness(self) -> Fitness:
        box = self.partition.box
        if self.partition.totals["box_edits"][0]:
            box = box.copy()  # Asking must not change what the search does next.
            fit_box(self.graph.arrays, box)
        values = components(self.partition, self.objective, box)
        return Fitness(float(np.dot(values, self.objective[3:])), *values)

    def _keep_up_with_graph(self) -> None:
        slots = len(self.graph.arrays.present)
        if slots > len(self.genes):
            self.partition = self.partition.with_slots(slots)
            self.genes = enlarged(self.genes, slots)


def _newest_first(slots: Collection[int] | Array) -> Array:
    if isinstance(slots, np.ndarray):
        return slots[::-1].copy()
    return np.array(sorted(slots, reverse=True), np.int64)
