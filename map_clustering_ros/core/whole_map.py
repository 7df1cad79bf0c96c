"""Clustering and scoring a finished map."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from map_clustering_ros.core.engines import ENGINES
from map_clustering_ros.core.errors import MapError
from map_clustering_ros.core.graph import MapGraph
from map_clustering_ros.core.interchange import own_map
from map_clustering_ros.core.progress import with_progress_bar
from map_clustering_ros.core.results import Clustering, Fitness, Layout
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.core.state import State

if TYPE_CHECKING:
    import networkx as nx


def cluster(graph: "MapGraph | nx.Graph", *, progress: bool = False, **settings: Any) -> Clustering:
    """Cluster a map, or a networkx graph whose nodes have `pos`. Keywords are `Settings`."""
    chosen = Settings().changed(**settings)
    state = State(own_map(graph), chosen)
    state.repair(state.graph.present_slots())
    first, gains = state.fitness().total, list[float]()

    def search() -> Iterator[float]:
        for each in ENGINES[chosen.engine](state).search_whole_map(chosen.effort, afresh=True):
            gains.extend(each.gains)
            yield each.done

    for _ in with_progress_bar(search(), progress):
        pass
    state.publish()
    return state.clustering(state.graph, tuple(accumulate(gains, initial=first))[1:])


def score(
    graph: "MapGraph | nx.Graph", assignment: Mapping[Any, Hashable], **settings: Any
) -> Fitness:
    """The fitness of anyone's clustering, also of one that breaks the guarantees."""
    state = State(own_map(graph), Settings().changed(**settings))
    state.impose(state.graph.present_slots(), layout_of(state.graph, assignment)[0].cluster_ids)
    return state.fitness()


def layout_of(graph: MapGraph, assignment: Mapping[Any, Hashable]) -> tuple[Layout, list[Hashable]]:
    """Anyone's clustering with its clusters numbered from 0 up, and the name of each number."""
    if not isinstance(assignment, Mapping):
        kind = type(assignment).__name__
        raise MapError(f"an assignment maps landmark ids to clusters, and cannot be a {kind}")
    numbers: dict[Hashable, int] = {}
    try:
        labels = [numbers.setdefault(assignment[landmark], len(numbers)) for landmark in graph]
    except KeyError as error:
        raise MapError(f"the assignment gives landmark {error} no cluster") from None
    if len(assignment) > len(graph):
        stranger = next(landmark for landmark in assignment if landmark not in graph)
        raise MapError(f"the assignment has landmark {stranger!r}, which is not on the map")
    by_slot = np.zeros(len(graph.arrays.present), np.int64)
    by_slot[graph.present_slots()] = labels
    return Layout.of(graph, by_slot), list(numbers)
