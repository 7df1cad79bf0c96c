"""Clustering and scoring a finished map."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from map_clustering_ros.core.alternatives import Candidates, optima_kept
from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.base.progress import with_progress_bar
from map_clustering_ros.core.genetic.engines import ENGINES
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.networkx import own_map
from map_clustering_ros.core.graph.places import Places, places_of
from map_clustering_ros.core.online import OnlineSearch
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.core.search.fitness import Fitness
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.settings import Rule, Settings
from map_clustering_ros.core.start import begin_with

if TYPE_CHECKING:
    import networkx as nx


_ALTERNATIVES = Rule(0, "How many clearly different good clusterings to look for.", high=50)
_RUNS_PER_ALTERNATIVE = 2
_SMALL_MAP = 1000  # Landmarks. Up to here runs tend to end alike, and quick ones cost little.
_LARGEST_SIZE = Settings.rules()["cluster_size"].high
_QUICK_RUN_SCALES = (1.0, 1.0, 0.9, 1.1) * 8


def cluster(
    graph: "MapGraph | nx.Graph",
    *,
    start: Mapping[Any, Hashable] | None = None,
    alternatives: int = 0,
    progress: bool = False,
    **settings: Any,
) -> Clustering:
    """Cluster a map, or a networkx graph whose nodes have `pos`. Other keywords are `Settings`.

    `start` is a clustering to improve, whose ids stay with their clusters.
    The result lists up to `alternatives` clearly different good clusterings, its own first.
    """
    chosen = Settings().changed(**settings)
    wanted = _ALTERNATIVES.checked("alternatives", alternatives)
    landmarks = own_map(graph)
    if start is None:
        places = places_of(landmarks, chosen)
        state = _divided(places.graph, chosen)
    else:
        begin_with(search := OnlineSearch(landmarks, chosen), start)
        places, state = search.places, search.state
    candidates, result = Candidates(), _searched(state, chosen.effort, progress, start is None)
    if wanted == 0:
        return _for_landmarks(result, places, landmarks)
    candidates.add(result)
    if wanted > 1 and len(state.graph) > 1:
        _find_others(candidates, state, wanted, progress)
    return _for_landmarks(candidates.best(wanted), places, landmarks)


def _for_landmarks(result: Clustering, places: Places, landmarks: MapGraph) -> Clustering:
    """A clustering of places as one of their landmarks."""
    if places.graph is landmarks:
        return result
    slots = np.arange(len(landmarks.arrays.present))
    return replace(
        result,
        graph=landmarks,
        cluster_by_slot=places.by_landmark(result.cluster_by_slot, slots),
        founders=places.founders_of(landmarks.present_slots()),
        alternatives=tuple(_for_landmarks(each, places, landmarks) for each in result.alternatives),
    )


def _find_others(candidates: Candidates, state: State, wanted: int, progress: bool) -> None:
    """Run again from other first partitions, and look at what the populations have kept."""
    graph, settings, seeds = state.graph, state.settings, np.random.default_rng(state.settings.seed)

    def start(scale: float) -> State:
        """Where clusters begin at another size, their borders settle in other places."""
        size = min(round(scale * settings.cluster_size), _LARGEST_SIZE)
        other = _divided(graph, settings.changed(cluster_size=size, seed=seeds.integers(2**32)))
        other.publish()
        started = _imposed(graph, settings, other.cluster_ids[graph.present_slots()])
        started.rng = other.rng
        return started

    def add_optima(finished: State) -> None:
        for labels in optima_kept(finished, graph.present_slots())[: wanted + 1]:
            candidates.add(_result(_imposed(graph, settings, labels)))

    is_small, repeats = len(graph) <= _SMALL_MAP, 0
    if is_small:
        add_optima(state)
        candidates.add(*(_searched(start(scale), "quick") for scale in _QUICK_RUN_SCALES))
    for runs in range(2, _RUNS_PER_ALTERNATIVE * wanted + 1):
        state = start(max(1.0 - 0.08 * repeats, 0.8))
        candidates.add(_searched(state, settings.effort, progress))
        is_repeat = len(candidates.distinct()) < min(runs, wanted)
        repeats += is_repeat
        if is_small or is_repeat:
            add_optima(state)
        if min(runs, len(candidates.distinct())) >= wanted:
            break


def _divided(graph: MapGraph, settings: Settings) -> State:
    """A state with a first partition."""
    state = State(graph, settings)
    state.repair(graph.present_slots())
    return state


def _imposed(graph: MapGraph, settings: Settings, labels: Array) -> State:
    state = State(graph, settings)
    state.impose(graph.present_slots(), labels.astype(np.int64))
    return state


def _result(state: State, history: tuple[float, ...] = ()) -> Clustering:
    state.publish()
    return Clustering(
        state.graph, state.settings, state.fitness(), state.cluster_ids.copy(), history
    )


def _searched(state: State, effort: str, progress: bool = False, afresh: bool = True) -> Clustering:
    first, gains = state.fitness().total, list[float]()

    def search() -> Iterator[float]:
        for each in ENGINES[state.settings.engine](state).search_whole_map(effort, afresh):
            gains.extend(each.gains)
            yield each.done

    for _ in with_progress_bar(search(), progress):
        pass
    return _result(state, tuple(accumulate(gains, initial=first))[1:])


def score(
    graph: "MapGraph | nx.Graph", assignment: Mapping[Any, Hashable], **settings: Any
) -> Fitness:
    """The fitness of anyone's clustering, also of one that breaks the guarantees."""
    return scored(graph, assignment, **settings).fitness


def scored(
    graph: "MapGraph | nx.Graph", assignment: Mapping[Any, Hashable], **settings: Any
) -> Clustering:
    """Anyone's clustering as a result, its clusters numbered anew. A place follows its founder."""
    own, chosen = own_map(graph), Settings().changed(**settings)
    places, labels = places_of(own, chosen), layout_of(own, assignment)[0].cluster_ids
    founders = places.founders(places.graph.present_slots())
    labels = labels[np.searchsorted(own.present_slots(), founders)]
    return _for_landmarks(_result(_imposed(places.graph, chosen, labels)), places, own)


def layout_of(graph: MapGraph, assignment: Mapping[Any, Hashable]) -> tuple[Layout, list[Hashable]]:
    """Anyone's clustering with its clusters numbered from 0 up, and the name of each number."""
    if not isinstance(assignment, Mapping):
        kind = type(assignment).__name__
        raise MapError(f"an assignment maps landmark ids to clusters, and cannot be a {kind}")
    if not all(landmark in assignment for landmark in graph):
        # A file makes text of ids, so a landmark is also found by that.
        by_text = {str(landmark): landmark for landmark in graph}
        assignment = {by_text.get(str(key), key): value for key, value in assignment.items()}
    numbers: dict[Hashable, int] = {}
    try:
        labels = [numbers.setdefault(assignment[landmark], len(numbers)) for landmark in graph]
    except KeyError as error:
        raise MapError(f"the assignment gives landmark {error} no cluster") from None
    if any(name is None or name != name for name in numbers):
        raise MapError("the assignment has None or NaN for a cluster")
    if len(assignment) > len(graph):
        stranger = next(landmark for landmark in assignment if landmark not in graph)
        raise MapError(f"the assignment has landmark {stranger!r}, which is not on the map")
    by_slot = np.zeros(len(graph.arrays.present), np.int64)
    by_slot[graph.present_slots()] = labels
    return Layout.of(graph, by_slot), list(numbers)
