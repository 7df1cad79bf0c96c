"""The latest arrivals, which tell the search where to split and what to leave for now."""

import math
from collections import deque

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.search.window import Tip

_LENGTH = 60  # Arrivals. A longer trail evens out more, and splits older clusters.
_MOST_UNEVENNESS = 0.0006  # What the tip's leeway may cost `parallel_efficiency`.
_CLEARLY_FULLER = 1.1  # Otherwise the robot's own cluster is split, which moves younger landmarks.


class Trail:
    def __init__(self, state: State) -> None:
        self._state = state
        self._slots = deque([0], _LENGTH)
        self._stay = 0  # Arrivals in a row that joined the cluster of the one before.

    def extend(self, slot: int) -> None:
        leaders = self._state.partition.landmarks["leader"]
        self._stay = self._stay + 1 if leaders[slot] == leaders[self._slots[-1]] else 0
        self._slots.append(slot)

    def tip(self) -> Tip:
        """A cluster that is still growing need not be evened out: arrivals would undo that."""
        wanted, landmarks = self._state.settings.cluster_size, len(self._state.graph)
        affordable = math.sqrt(_MOST_UNEVENNESS * landmarks * wanted)
        return Tip(self._slots[-1], float(min(self._stay, wanted / 2, affordable)))

    def where_to_search(self, foci: Array, overdue: float) -> Array:
        """At `foci`, unless a plain arrival calls for a split that is better made on the trail."""
        state, wanted = self._state, self._state.settings.cluster_size
        if 0 < overdue < wanted / 2 and len(foci) == 1 + state.degree_at(foci[0]):
            fullest = max(self._slots, key=state.cluster_size_at)
            if state.cluster_size_at(fullest) > _CLEARLY_FULLER * state.cluster_size_at(foci[0]):
                return np.array([fullest], np.int64)
        return foci
