"""A window: a few whole clusters, copied into a small graph on which the search works.

Values here are in units of the whole map's fitness times its landmarks. The difference between
two clusterings of a window is therefore exactly what the whole map gains, but for a `Tip`.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, Record, record
from map_clustering_ros.core.base.compiled import allocating, inlined, inner
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.fitness import RADIUS_SLACK, Objective, SizeTotals, Sums
from map_clustering_ros.core.search.partition import (
    Partition,
    offset,
    sizes_of,
    square_length,
    wanted_radius,
)
from map_clustering_ros.core.search.rng import uniform

SITE = record(
    x=np.float64,  # From the window's first landmark.
    y=np.float64,
    z=np.float64,
    spacing=np.float64,
    degree=np.float64,  # Routes that leave the window included.
    start=np.int64,  # Its range of `Window.neighbours`.
    stop=np.int64,
    slot=np.int64,
)

_MAX_CLUSTERS = 24
_MAX_CANDIDATES = 64


class Prices(NamedTuple):
    """What things are worth on this map."""

    objective: Objective
    map_size: float
    cut_route: float
    wanted_radius: float
    radius_limit: float  # Infinite while `max_radius` is off.
    radius_matters: bool  # False where no cluster of this window can be too wide.
    outside: SizeTotals


class Tip(NamedTuple):
    """The newest landmark, whose cluster may be off the mean size by `leeway` at no cost."""

    landmark: int  # A slot; in a window, an index of its sites.
    leeway: float


NO_TIP = Tip(0, 0.0)


class Window(NamedTuple):
    sites: Array  # (size,) SITE: its landmarks
    neighbours: Array  # Indices of `sites`.
    prices: Prices
    tip: Tip
    footprints: Array  # By slot, or empty: see `MapArrays`.


@inlined
def sums_of_site(site: Record) -> Sums:
    square, spacing = square_length(site.x, site.y, site.z), site.spacing
    return Sums(1.0, site.x, site.y, site.z, square, spacing, spacing * spacing, site.degree)


@inlined
def shape_value(prices: Prices, sums: Sums) -> float:
    """What a cluster adds by its density, its shape and its cut routes."""
    weights = prices.objective
    per_landmark = weights.homogeneity * fitness.homogeneity(sums)
    per_landmark += 0.5 * weights.regularity * fitness.compactness(sums)
    return sums.size * per_landmark - 0.5 * prices.cut_route * sums.exits


@inlined
def width_loss(prices: Prices, size: float, radius: float) -> float:
    """What a cluster loses by its radius: everything, beyond `max_radius`."""
    if radius > prices.radius_limit:
        return math.inf
    shortfall = 1.0 - fitness.visibility(radius, prices.wanted_radius)
    return size * prices.objective.visibility * shortfall


@inlined
def size_value(prices: Prices, sizes: SizeTotals) -> float:
    """What the number and the sizes of all the map's clusters are worth."""
    weights, wanted = prices.objective, prices.objective.cluster_size
    return prices.map_size * (
        weights.parallel_efficiency * fitness.parallel_efficiency(sizes, wanted)
        + weights.predictability * fitness.predictability(sizes, wanted)
    )


@inlined
def forgiven(tip: Tip, sizes: SizeTotals, size: float) -> float:
    """How much less the sum of squared sizes counts, with the tip's cluster at this size."""
    deviation = abs(size - sizes.landmarks / sizes.clusters)
    excess = max(deviation - tip.leeway, 0.0)
    return deviation * deviation - excess * excess


@allocating
def open_window(
    graph: MapArrays, partition: Partition, objective: Objective, slots: Array
) -> Window:
    """The window over these slots, which must hold every member of each cluster among them."""
    landmarks, totals = partition.landmarks, partition.totals[0]
    outside, arcs = sizes_of(totals), 0
    for index in range(len(slots)):
        landmarks[slots[index]].local = index
        arcs += landmarks[slots[index]].degree
        cluster = partition.clusters[slots[index]]
        if cluster.size > 0:
            size, exits = float(cluster.size), float(cluster.exits)
            outside = fitness.counted(outside, size, exits, -1.0, objective.cluster_size)
    sites, neighbours = np.empty(len(slots), SITE), np.empty(arcs, np.int64)
    extent = _copy_sites(graph, partition, slots, sites, neighbours)
    for slot in slots:
        landmarks[slot].local = NONE

    radius = wanted_radius(objective, partition.box)
    limit = radius + RADIUS_SLACK if objective.max_radius > 0 else math.inf
    cut_route = objective.regularity * totals.landmarks / max(totals.arcs, 1)
    map_size = float(totals.landmarks)
    matters = 2 * extent > radius or len(graph.footprint) > 0
    prices = Prices(objective, map_size, cut_route, radius, limit, matters, outside)
    return Window(sites, neighbours, prices, NO_TIP, graph.footprint)


@allocating
def with_tip(window: Window, tip: Tip) -> Window:
    for index in range(len(window.sites)):
        if window.sites[index].slot == tip.landmark:
            return Window(
                window.sites,
                window.neighbours,
                window.prices,
                Tip(index, tip.leeway),
                window.footprints,
            )
    return window


@inner
def _copy_sites(
    graph: MapArrays, partition: Partition, slots: Array, sites: Array, neighbours: Array
) -> float:
    """Fill `sites` and `neighbours`, and return how far the window reaches from its origin."""
    arcs, farthest = 0, 0.0
    for index in range(len(slots)):
        slot, site = slots[index], sites[index]
        landmark = partition.landmarks[slot]
        site.x, site.y, site.z = offset(graph.position, slot, slots[0])
        site.spacing, site.degree, site.slot = landmark.spacing, landmark.degree, slot
        farthest = max(farthest, square_length(site.x, site.y, site.z))
        site.start = arcs
        arc = graph.first_arc[slot]
        while arc != NONE:
            neighbour = partition.landmarks[graph.arc_end[arc]].local
            if neighbour != NONE:
                neighbours[arcs] = neighbour
                arcs += 1
            arc = graph.next_arc[arc]
        site.stop = arcs
    return math.sqrt(farthest)


@allocating
def slots_around(
    graph: MapArrays, partition: Partition, focus: int, max_size: int, rng: Array
) -> Array:
    """The members of the focus's cluster, then of adjacent ones while they fit in `max_size`.

    Near clusters come first, with some chance in it so that windows differ from time to time.
    """
    first = partition.landmarks[focus].leader
    slots = np.empty(max(max_size, partition.clusters[first].size), np.int64)
    leaders, distances = np.empty(_MAX_CANDIDATES, np.int64), np.empty(_MAX_CANDIDATES)
    leaders[0], distances[0] = first, 0.0
    return slots[: _gather(graph, partition, focus, rng, slots, leaders, distances)]


@inner
def _gather(
    graph: MapArrays,
    partition: Partition,
    focus: int,
    rng: Array,
    slots: Array,
    leaders: Array,
    distances: Array,
) -> int:
    size, known = 0, 1
    for _ in range(_MAX_CLUSTERS):
        nearest, distance = NONE, math.inf
        for index in range(known):
            fits = size + partition.clusters[leaders[index]].size <= len(slots)
            if fits and distances[index] < distance:
                nearest, distance = index, distances[index]
        if nearest == NONE:
            break
        distances[nearest] = math.inf
        slot = leaders[nearest]
        while slot != NONE:
            slots[size] = slot
            size += 1
            arc = graph.first_arc[slot]
            while arc != NONE and known < len(leaders):
                leader = partition.landmarks[graph.arc_end[arc]].leader
                if leader != NONE and leader != leaders[nearest]:
                    leaders[known] = leader
                    index = 0
                    while leaders[index] != leader:
                        index += 1
                    if index == known:
                        cluster, at = partition.clusters[leader], graph.position[focus]
                        square = square_length(
                            cluster.x - at[0], cluster.y - at[1], cluster.z - at[2]
                        )
                        distances[known] = square * (0.25 + uniform(rng))
                        known += 1
                arc = graph.next_arc[arc]
            slot = partition.landmarks[slot].next_member
    return size
