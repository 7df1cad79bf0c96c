"""Several claims and lines may give the same route. It is on the map while any of them does."""

from collections.abc import Callable

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.clusterer import MapClusterer
from map_clustering_ros.core.graph.map_arrays import CLOSED
from map_clustering_ros.formats.state_tables import pairs_of

NO_ARCS = np.empty(0, np.int64)


class RouteOwners:
    """Arcs are `pair_keys`."""

    def __init__(self, live: MapClusterer, given_between: Callable[[Array], Array]) -> None:
        """`given_between` has all the arcs that are given between (n, 2) ids, and maybe more."""
        self._live, self._given_between = live, given_between
        self._gained: list[Array] = []
        self._lost: list[Array] = []

    def open(self, start: int, end: int, one_way: bool) -> None:
        """At once. A direction that is open already keeps its cost."""
        graph = self._live.graph
        if (arc := graph.arc(start, end)) == NONE:
            self._live.add_route(start, end, one_way)
            return
        for each, ends in ((arc, (start, end)), (arc ^ 1, (end, start)))[: 2 - one_way]:
            if graph.arrays.arc_cost[each] == CLOSED:
                self._live.add_route(*ends, one_way=True)

    def change(self, gained: Array = NO_ARCS, lost: Array = NO_ARCS) -> None:
        """Note that these arcs have one giver more, and those one fewer."""
        self._gained.append(gained)
        self._lost.append(lost)

    def settle(self) -> Array:
        """Edit the map by the net change, and return the arcs that were closed."""
        if not self._lost:
            return NO_ARCS
        gained, lost = np.concatenate(self._gained), np.concatenate(self._lost)
        self._gained, self._lost = [], []
        if len(lost):
            arcs, rows = np.unique(np.concatenate((gained, lost)), return_inverse=True)
            steps = np.bincount(rows, np.repeat([1, -1], [len(gained), len(lost)]))
            gained, lost = arcs[steps > 0], arcs[steps < 0]
        unopened = dict.fromkeys(map(tuple, pairs_of(gained).tolist()), True)
        for start, end in list(unopened):
            if unopened.pop((start, end), False):
                self.open(start, end, one_way=not unopened.pop((end, start), False))
        if len(lost):
            lost = np.setdiff1d(lost, self._given_between(pairs_of(lost)))
            for start, end in pairs_of(lost).tolist():
                self._live.remove_route(start, end, one_way=True)
        return lost
