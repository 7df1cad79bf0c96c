"""The overlay, and A* on it.

A cell is a cluster of any level. Its table holds the cheapest way inside it from each of its border
landmarks to each other. A search crosses a cell by its table, unless the start or the goal is in
it or the table is not ready; then it goes down a level, and finally to the routes themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, Record, record
from map_clustering_ros.core.base.compiled import inlined, inner, widened
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.partition import length

LEVELS = 4
STALE, READY, NOT_WORTH_IT = 0, 1, 2

CELL = record(
    parent=np.int32,
    level=np.int32,
    state=np.int32,
    borders=np.int32,
    start=np.int64,  # In `Overlay.tables`: the slots of its borders, then a row of costs for each.
    holds_end=np.int64,  # The number of the last search that began or ended in it.
    wanted_by=np.int64,  # And of the last that found it stale.
    times_wanted=np.int64,
)
NODE = record(
    cost=np.float64,
    search=np.int64,  # The other fields are from the search with this number.
    previous=np.int32,
    through=np.int32,  # The cell whose table led here, or NONE for a route.
    place=np.int32,  # In the heap, or NONE.
    cell=np.int32,  # Its cell on the lowest level.
)
ENTRY = record(estimate=np.float64, slot=np.int64)
COUNTS = record(
    searches=np.int64,
    settled=np.int64,
    wanted=np.int64,
    tables_used=np.int64,
    tables_built=np.int64,
    cost_per_metre=np.float64,  # No route is cheaper, so that the estimate never exceeds the truth.
)


class Overlay(NamedTuple):
    nodes: Array  # (slots,) NODE
    rows: Array  # (slots, LEVELS) a landmark's row in the table of each of its cells
    heap: Array  # (slots,) ENTRY
    cells: Array  # CELL
    wanted: Array  # (cells, 2) stale cells that the last plan met, each with a landmark in it
    tables: Array
    counts: Array  # (1,) COUNTS


@inlined
def is_inside(overlay: Overlay, slot: int, cell: int) -> bool:
    own = overlay.nodes[slot].cell
    for _ in range(overlay.cells[cell].level):
        own = NONE if own == NONE else overlay.cells[own].parent
    return own == cell


@inner
def search(graph: MapArrays, overlay: Overlay, start: int, goal: int, within: int) -> None:
    """Find the cheapest way to `goal`, or if that is NONE to everywhere, and leave it in `nodes`.

    With a cell as `within` the search stays inside it, and must run between its borders.
    """
    counts, nodes, cells = overlay.counts[0], overlay.nodes, overlay.cells
    counts.searches += 1
    for end in (start, goal):
        cell = nodes[end].cell if within == NONE else NONE
        while cell != NONE:
            cells[cell].holds_end, cell = counts.searches, cells[cell].parent

    waiting = _offer(graph, overlay, 0, start, 0.0, NONE, NONE, goal)
    while waiting > 0:
        waiting -= 1
        slot = _pop(overlay, waiting)
        counts.settled += 1
        if slot == goal:
            return
        cost, cell = nodes[slot].cost, _cell_to_cross(overlay, slot, within)
        if cell != NONE and nodes[slot].through != cell:
            first, borders = cells[cell].start, cells[cell].borders
            row = first + borders * (1 + overlay.rows[slot, cells[cell].level])
            for column in range(borders):
                other, total = (
                    int(overlay.tables[first + column]),
                    cost + overlay.tables[row + column],
                )
                waiting = _offer(graph, overlay, waiting, other, total, slot, cell, goal)
        arc = graph.first_arc[slot]
        while arc != NONE:
            other, price = widened(graph.arc_end[arc]), graph.arc_cost[arc]
            arc = graph.next_arc[arc]
            if nodes[other].cell == NONE or (cell != NONE and is_inside(overlay, other, cell)):
                continue
            if within == NONE or is_inside(overlay, other, within):
                total = cost + (length(graph, slot, other) if math.isnan(price) else price)
                waiting = _offer(graph, overlay, waiting, other, total, slot, NONE, goal)


@inlined
def _cell_to_cross(overlay: Overlay, slot: int, within: int) -> int:
    """The highest cell around a landmark whose table this search may use, or NONE."""
    counts, best, index = overlay.counts[0], NONE, widened(overlay.nodes[slot].cell)
    while index != NONE and index != within and overlay.cells[index].holds_end != counts.searches:
        cell = overlay.cells[index]
        if cell.state == READY and _has_row(overlay, cell, slot):
            best = index
        elif cell.state == STALE and within == NONE and cell.wanted_by != counts.searches:
            cell.wanted_by = counts.searches
            overlay.wanted[counts.wanted, 0], overlay.wanted[counts.wanted, 1] = index, slot
            counts.wanted += 1
        index = widened(cell.parent)
    return best


@inlined
def _has_row(overlay: Overlay, cell: Record, slot: int) -> bool:
    # It has none if the cell is in pieces, and the table was made for another piece.
    row = overlay.rows[slot, cell.level]
    return row < cell.borders and overlay.tables[cell.start + row] == slot


@inlined
def _offer(
    graph: MapArrays,
    overlay: Overlay,
    waiting: int,
    slot: int,
    cost: float,
    previous: int,
    through: int,
    goal: int,
) -> int:
    """Take this way to a landmark if it is the cheapest so far. Returns the heap's length."""
    node, counts = overlay.nodes[slot], overlay.counts[0]
    if node.search != counts.searches:
        node.search, node.cost, node.place = counts.searches, math.inf, NONE
    if cost < node.cost:
        node.cost, node.previous, node.through = cost, previous, through
        if goal != NONE:
            cost += counts.cost_per_metre * length(graph, slot, goal)
        if node.place == NONE:
            node.place = waiting
            waiting += 1
        _rise(overlay, widened(node.place), slot, cost)
    return waiting


@inlined
def _rise(overlay: Overlay, place: int, slot: int, estimate: float) -> None:
    heap = overlay.heap
    while place > 0 and heap[(place - 1) >> 1].estimate > estimate:
        heap[place] = heap[(place - 1) >> 1]
        overlay.nodes[heap[place].slot].place, place = place, (place - 1) >> 1
    heap[place].estimate, heap[place].slot, overlay.nodes[slot].place = estimate, slot, place


@inlined
def _pop(overlay: Overlay, remaining: int) -> int:
    heap, slot = overlay.heap, overlay.heap[0].slot
    place, child = 0, 1
    while child < remaining:
        child += (child + 1 < remaining) & (heap[child + 1].estimate < heap[child].estimate)
        heap[place] = heap[child]
        overlay.nodes[heap[place].slot].place, place, child = place, child, 2 * child + 1
    _rise(overlay, place, heap[remaining].slot, heap[remaining].estimate)
    overlay.nodes[slot].place = NONE
    return slot
