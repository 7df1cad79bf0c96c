"""From positions to the map: which cluster the robot is in, and its way to a goal."""

from itertools import pairwise

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import NoPathError
from map_clustering_ros.core.clusterer import MapClusterer
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.graph.locator import is_outside
from map_clustering_ros.core.graph.map_arrays import CLOSED, MapArrays
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.core.planning.planner import Plan

_MARGIN = 0.5  # In lengths of the nearest landmark's routes.


class Way:
    """A plan's points, and whether it can still be driven."""

    def __init__(self, graph: MapGraph, plan: Plan) -> None:
        self._graph, self._landmarks = graph, plan.landmarks
        slots = [graph.slots[landmark] for landmark in plan.landmarks]
        self.points: list[Position] = graph.arrays.position[slots].tolist()
        self.is_open = True

    def check(self, graph: MapGraph) -> None:
        arcs = (graph.arc(*ends) for ends in pairwise(self._landmarks))
        self.is_open = (
            graph is self._graph
            and all(landmark in graph for landmark in self._landmarks)
            and all(arc != NONE and graph.arrays.arc_cost[arc] != CLOSED for arc in arcs)
        )


def current_cluster(layout: Layout, position: Position, former: int) -> int:
    """That of the nearest landmark, but the former one until another is clearly nearer.

    It is NONE outside the map.
    """
    if len(layout.positions) == 0:
        return NONE
    distances = _distances(layout.positions, position)
    nearest, routes = distances.argmin(), layout.routes
    ends = layout.positions[routes[(routes[:, 0] == nearest) | (routes[:, 1] == nearest)]]
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    if is_outside(distances[nearest], lengths.mean() if len(lengths) else 0.0):
        return NONE
    if layout.cluster_ids[nearest] != former:
        to_former = distances[layout.cluster_ids == former].min(initial=np.inf)
        spacing = lengths.mean() if len(lengths) else distances[nearest]
        if to_former <= distances[nearest] + _MARGIN * spacing:
            return former
    return int(layout.cluster_ids[nearest])


def plan_between(live: MapClusterer, start: Position, goal: Position, tolerance: float) -> Plan:
    """The cheapest path between the landmarks nearest to two positions.

    With a tolerance it ends at the nearest reachable landmark within that distance of the goal.
    """
    graph = live.graph
    if len(graph) == 0:
        raise NoPathError("the map is empty")
    from_start, from_goal = (_distances(graph.arrays.position, end) for end in (start, goal))
    from_start[~graph.arrays.present] = from_goal[~graph.arrays.present] = np.inf
    first, last = int(from_start.argmin()), int(from_goal.argmin())
    if 0 < tolerance < from_goal[last]:
        raise NoPathError(
            f"the nearest landmark is {from_goal[last]:.3g} m from the goal, "
            f"beyond the tolerance of {tolerance:.3g} m"
        )
    try:
        return live.plan(graph.ids[first], graph.ids[last])
    except NoPathError:
        reachable = _reachable(graph.arrays, first)
        last = reachable[from_goal[reachable].argmin()]
        if not from_goal[last] <= tolerance:
            raise
        return live.plan(graph.ids[first], graph.ids[last])


def _reachable(arrays: MapArrays, start: int) -> Array:
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import breadth_first_order

    arcs = np.flatnonzero((arrays.arc_end != NONE) & (arrays.arc_cost != CLOSED))
    arcs, slots = arcs[arrays.present[arrays.arc_end[arcs]]], len(arrays.present)
    ends = arrays.arc_end[arcs ^ 1], arrays.arc_end[arcs]
    routes = coo_matrix((np.ones(len(arcs)), ends), shape=(slots, slots))
    return breadth_first_order(routes, start, return_predecessors=False)


def _distances(positions: Array, position: Position) -> Array:
    offsets = positions - position
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
