"""Making a cell's table, dropping it, and unfolding a path that went by tables."""

import math

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import entry, inner, widened
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.planning.overlay import (
    NOT_WORTH_IT,
    READY,
    STALE,
    Overlay,
    is_inside,
    search,
)
from map_clustering_ros.core.search.partition import length

# An upper cell is searched through its parts until this many plans have met it unchanged. The one
# that the robot is exploring changes too often for its table to pay.
_PATIENCE = 3


@entry
def assign(graph: MapArrays, overlay: Overlay, slots: Array, cells: Array) -> None:
    """Put edited landmarks into their cells, NONE if gone, and drop the tables that held them."""
    counts = overlay.counts[0]
    for index in range(len(slots)):
        slot = slots[index]
        for cell in (widened(overlay.nodes[slot].cell), cells[index]):
            while cell != NONE:
                overlay.cells[cell].state, overlay.cells[cell].times_wanted = STALE, 0
                cell = widened(overlay.cells[cell].parent)
        overlay.nodes[slot].cell = cells[index]
        arc = graph.first_arc[slot] if graph.present[slot] else NONE
        while arc != NONE:
            other = widened(graph.arc_end[arc])
            metres = length(graph, slot, other) * (1 + 1e-12)
            for price in (graph.arc_cost[arc], graph.arc_cost[arc ^ 1]):
                if graph.present[other] and metres > 0:
                    rate = 1 - 1e-12 if math.isnan(price) else price / metres
                    counts.cost_per_metre = min(counts.cost_per_metre, rate)
            arc = graph.next_arc[arc]


@entry
def cheapest_path(
    graph: MapArrays, overlay: Overlay, start: int, goal: int, path: Array, hops: Array
) -> tuple[int, float, int, int]:
    """Fill `path`, and then make the tables that the search lacked. `hops` is scratch.

    Returns the length of the path, its cost, the landmarks that the search settled, and how much
    more room the tables need.
    """
    counts, nodes = overlay.counts[0], overlay.nodes
    counts.settled = counts.wanted = 0
    search(graph, overlay, start, goal, NONE)
    settled, size, cost = counts.settled, 0, math.inf
    if nodes[goal].search == counts.searches and nodes[goal].cost < math.inf:
        cost = nodes[goal].cost
        size = _unfold(graph, overlay, start, goal, path, hops)
    lacking = 0
    for level in range(overlay.rows.shape[1]):
        for index in range(counts.wanted):
            cell = overlay.wanted[index, 0]
            if overlay.cells[cell].level == level:
                overlay.cells[cell].times_wanted += 1
                if level == 0 or overlay.cells[cell].times_wanted >= _PATIENCE:
                    lacking += _build(graph, overlay, cell, overlay.wanted[index, 1], hops[:, 0])
    return size, cost, settled, lacking


@inner
def _unfold(
    graph: MapArrays, overlay: Overlay, start: int, goal: int, path: Array, hops: Array
) -> int:
    """Replace each hop through a cell by a search inside it, until only routes are left."""
    size, pending, end = 1, 0, goal
    path[0], hops[start, 2] = start, 0
    while True:
        while end != path[size - 1]:
            hops[pending, 0], hops[pending, 1] = end, overlay.nodes[end].through
            end = widened(overlay.nodes[end].previous)
            pending += 1
        if pending == 0:
            return size
        pending -= 1
        end, cell = hops[pending, 0], hops[pending, 1]
        if cell != NONE:
            search(graph, overlay, path[size - 1], end, cell)
            continue
        # Among routes that cost nothing, rounding can lead back to a landmark: cut that loop.
        if hops[end, 2] >= size or path[hops[end, 2]] != end:
            hops[end, 2] = size
        path[hops[end, 2]], size = end, hops[end, 2] + 1


@inner
def _build(graph: MapArrays, overlay: Overlay, index: int, member: int, members: Array) -> int:
    """Make a cell's table if that pays. Returns the room that it lacks, if any."""
    cell, counts, tables = overlay.cells[index], overlay.counts[0], overlay.tables
    borders, arcs = _list_borders(graph, overlay, index, member, members)
    if borders * borders > (8 if cell.level == 0 else 1) * arcs:
        cell.state = NOT_WORTH_IT
        return 0
    start, room = counts.tables_used, borders * (borders + 1)
    if start + room > len(tables):
        return room
    for row in range(borders):
        tables[start + row], overlay.rows[members[row], cell.level] = members[row], row
        search(graph, overlay, members[row], NONE, index)
        for column in range(borders):
            node = overlay.nodes[members[column]]
            cost = node.cost if node.search == counts.searches else math.inf
            tables[start + borders * (1 + row) + column] = cost
    cell.state, cell.start, cell.borders = READY, start, borders
    counts.tables_used += room
    counts.tables_built += 1
    return 0


@inner
def _list_borders(
    graph: MapArrays, overlay: Overlay, cell: int, member: int, members: Array
) -> tuple[int, int]:
    """Walk a cell, list its borders first in `members`, and count them and its inner arcs."""
    counts, nodes = overlay.counts[0], overlay.nodes
    counts.searches += 1
    members[0], nodes[member].search = member, counts.searches
    borders, arcs, head, size = 0, 0, 0, 1
    while head < size:
        slot, is_border = members[head], False
        head += 1
        arc = graph.first_arc[slot]
        while arc != NONE:
            other = widened(graph.arc_end[arc])
            if is_inside(overlay, other, cell):
                arcs += 1
                if nodes[other].search != counts.searches:
                    members[size], nodes[other].search = other, counts.searches
                    size += 1
            elif graph.present[other]:
                is_border = True
            arc = graph.next_arc[arc]
        if is_border:
            members[borders] = slot
            borders += 1
    return borders, arcs
