"""Starting from a given clustering, under its ids."""

import re
import reprlib
import warnings
from collections.abc import Hashable, Mapping
from itertools import count
from typing import Any

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, count_true
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.online import OnlineSearch

_ID = re.compile(r"0|[1-9][0-9]{0,8}")  # Well within what the node's clouds hold.


class RepairWarning(UserWarning):
    """A start broke a guarantee, and some of its landmarks got other clusters."""


def begin_with(search: OnlineSearch, start: Mapping[Any, Hashable]) -> None:
    """Landmarks that `start` leaves out are placed as new ones, and no others are searched."""
    given, next_id = _ids_by_slot(search.graph, start)
    search.resume(given, next_id)
    search.place_unassigned()
    search.publish()
    if changed := count_true((given != NONE) & (given != search.cluster_ids())):
        warnings.warn(
            f"{changed:,} of the start's landmarks got another cluster, so that each cluster is "
            "connected and within max_radius, and each place in one",
            RepairWarning,
            stacklevel=3,
        )


def _ids_by_slot(graph: MapGraph, start: Mapping[Any, Hashable]) -> tuple[Array, int]:
    """Labels that are ids stay, and the others get the next ones. Also the id after all."""
    if not isinstance(start, Mapping):
        kind = type(start).__name__
        raise MapError(f"a start maps landmark ids to clusters, and cannot be a {kind}")
    for label in start.values():
        if label is None or not isinstance(label, Hashable) or label != label:
            raise MapError(f"the start has {reprlib.repr(label)} for a cluster")
    labels = {label: str(label) for label in start.values()}
    ids = {label: int(text) for label, text in labels.items() if _ID.fullmatch(text)}
    spare = count(max(ids.values(), default=NONE) + 1)
    ids |= {label: next(spare) for label in labels if label not in ids}
    # A file makes text of ids, so a landmark is also found by that.
    by_text = {str(landmark): label for landmark, label in start.items()}
    found = [start.get(landmark, by_text.get(str(landmark))) for landmark in graph]
    if start and all(label is None for label in found):
        raise MapError(f"the start has no landmark of this map; its first is {next(iter(start))!r}")
    given = np.full(len(graph.arrays.present), NONE)
    given[graph.present_slots()] = [ids.get(label, NONE) for label in found]
    return given, next(spare)
