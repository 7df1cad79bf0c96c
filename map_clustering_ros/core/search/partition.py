"""The clustering of the whole map, kept current by rewriting only the clusters that change.

A cluster is stored at the slot of its first member, its leader, and its members form a list.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, Record, enlarged, record
from map_clustering_ros.core.base.compiled import entry, inlined, inner, widened
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.fitness import Objective, SizeTotals, Sums

LANDMARK = record(
    leader=np.int32,
    next_member=np.int32,
    local=np.int32,  # Its index in the open window.
    degree=np.int32,
    spacing=np.float64,
    searched_spacing=np.float64,  # The spacing, and its cluster's radius, at the last search.
    searched_radius=np.float64,
    searched_at=np.int64,  # The value of `windows` then.
    published_id=np.int64,  # The cluster id that callers know it by.
    published_leader=np.int32,
    home=np.int32,  # Scratch: a short number for the published cluster that this slot led.
    arrival=np.int64,  # The value of `arrivals` when it came.
    unreported=np.bool_,
)
CLUSTER = record(
    size=np.int32,
    exits=np.int32,
    x=np.float64,
    y=np.float64,
    z=np.float64,
    radius=np.float64,
    homogeneity=np.float64,
    compactness=np.float64,
)
TOTALS = record(
    landmarks=np.int64,
    arcs=np.int64,
    counted_landmarks=np.float64,
    counted_clusters=np.float64,
    counted_size_square=np.float64,
    box_edits=np.int64,  # Moves and removals since the bounding box was last exact.
    arrivals=np.int64,
    windows=np.int64,
    unreported=np.int64,
    next_id=np.int64,
)

_UNASSIGNED = np.zeros((), LANDMARK)
for _name in ("leader", "next_member", "local", "published_id", "published_leader", "home"):
    _UNASSIGNED[_name] = NONE


class Partition(NamedTuple):
    landmarks: Array  # (slots,) LANDMARK
    clusters: Array  # (slots,) CLUSTER; size 0 where the slot leads none
    unreported: Array  # (slots,) a stack of the slots whose cluster was rewritten
    box: Array  # (2, 3) the lowest and the highest coordinates
    totals: Array  # (1,) TOTALS

    @classmethod
    def empty(cls) -> "Partition":
        box = np.array([[math.inf] * 3, [-math.inf] * 3])
        stack = np.empty(0, np.int64)
        return cls(np.empty(0, LANDMARK), np.empty(0, CLUSTER), stack, box, np.zeros(1, TOTALS))

    def with_slots(self, slots: int) -> "Partition":
        return self._replace(
            landmarks=enlarged(self.landmarks, slots, _UNASSIGNED),
            clusters=enlarged(self.clusters, slots),
            unreported=enlarged(self.unreported, slots),
        )

    def dissolve(self, leaders: Array, cluster_size: int) -> Array:
        """Make these clusters' landmarks new to the search, but for their ids. Returns them."""
        slots = np.flatnonzero(np.isin(self.landmarks["leader"], leaders))
        sizes, exits = (self.clusters[name][leaders].astype(float) for name in ("size", "exits"))
        counted = sizes[(exits > 0) | (sizes >= cluster_size)]
        self.landmarks["leader"][slots], self.clusters["size"][leaders] = NONE, 0
        self.totals["landmarks"] -= len(slots)
        self.totals["counted_landmarks"] -= counted.sum()
        self.totals["counted_clusters"] -= len(counted)
        self.totals["counted_size_square"] -= counted @ counted
        return slots

    def mark_unreported(self, slots: Array) -> None:
        """Have the ids of these landmarks, which must be all, worked out again."""
        self.landmarks["unreported"] = False
        self.landmarks["unreported"][slots] = True
        self.unreported[: len(slots)], self.totals["unreported"] = slots, len(slots)


@inlined
def sizes_of(totals: Record) -> SizeTotals:
    return SizeTotals(totals.counted_landmarks, totals.counted_clusters, totals.counted_size_square)


@inner
def _recount(partition: Partition, objective: Objective, cluster: Record, sign: float) -> None:
    totals = partition.totals[0]
    size, exits = float(cluster.size), float(cluster.exits)
    sizes = fitness.counted(sizes_of(totals), size, exits, sign, objective.cluster_size)
    totals.counted_landmarks, totals.counted_clusters, totals.counted_size_square = sizes


@inner
def dissolve(partition: Partition, objective: Objective, slot: int) -> None:
    """Strike out the cluster that this slot leads, if it leads one."""
    cluster = partition.clusters[slot]
    if cluster.size > 0:
        _recount(partition, objective, cluster, -1.0)
        cluster.size = 0


@inner
def register(
    graph: MapArrays, partition: Partition, objective: Objective, leader: int, exits: float
) -> None:
    """Measure and count a cluster whose members are linked, and queue them to be reported."""
    position, totals = graph.position, partition.totals[0]
    sums = fitness.no_sums()
    slot = leader
    while slot != NONE:
        # Measuring from the leader keeps the squares exact far from the origin.
        x, y, z = offset(position, slot, leader)
        landmark = partition.landmarks[slot]
        spacing = landmark.spacing
        one = Sums(1.0, x, y, z, x * x + y * y + z * z, spacing, spacing * spacing, 0.0)
        sums = fitness.combined(sums, one, 1.0, 0.0)
        if not landmark.unreported:
            landmark.unreported = True
            partition.unreported[totals.unreported] = slot
            totals.unreported += 1
        slot = landmark.next_member
    centre_x, centre_y, centre_z = sums.x / sums.size, sums.y / sums.size, sums.z / sums.size
    farthest = 0.0
    slot = leader
    while slot != NONE:
        x, y, z = offset(position, slot, leader)
        farthest = max(farthest, square_length(x - centre_x, y - centre_y, z - centre_z))
        slot = partition.landmarks[slot].next_member

    cluster = partition.clusters[leader]
    cluster.size, cluster.exits, cluster.radius = sums.size, exits, math.sqrt(farthest)
    cluster.x = position[leader, 0] + centre_x
    cluster.y = position[leader, 1] + centre_y
    cluster.z = position[leader, 2] + centre_z
    cluster.homogeneity, cluster.compactness = fitness.homogeneity(sums), fitness.compactness(sums)
    _recount(partition, objective, cluster, 1.0)


@inner
def mark_searched(partition: Partition, slots: Array) -> None:
    """Note how these landmarks stood at their last search."""
    partition.totals[0].windows += 1
    for slot in slots:
        landmark = partition.landmarks[slot]
        landmark.searched_at = partition.totals[0].windows
        landmark.searched_spacing = landmark.spacing
        landmark.searched_radius = partition.clusters[landmark.leader].radius


@inlined
def offset(position: Array, slot: int, origin: int) -> tuple[float, float, float]:
    return (
        position[slot, 0] - position[origin, 0],
        position[slot, 1] - position[origin, 1],
        position[slot, 2] - position[origin, 2],
    )


@inlined
def square_length(x: float, y: float, z: float) -> float:
    return x * x + y * y + z * z


@inlined
def length(graph: MapArrays, start: int, end: int) -> float:
    x, y, z = offset(graph.position, end, start)
    return math.sqrt(square_length(x, y, z))


@inner
def measure_landmark(graph: MapArrays, partition: Partition, slot: int) -> None:
    """Bring a landmark's degree and spacing, and the box around it, up to date."""
    degree, metres = 0, 0.0
    if graph.present[slot]:
        _widen(partition.box, graph.position, slot)
        arc = graph.first_arc[slot]
        while arc != NONE:
            neighbour = widened(graph.arc_end[arc])
            if graph.present[neighbour]:
                degree += 1
                metres += length(graph, slot, neighbour)
            arc = graph.next_arc[arc]
    landmark = partition.landmarks[slot]
    partition.totals[0].arcs += degree - landmark.degree
    landmark.degree, landmark.spacing = degree, metres / max(degree, 1)


@inlined
def _widen(box: Array, position: Array, slot: int) -> None:
    for axis in range(3):
        box[0, axis] = min(box[0, axis], position[slot, axis])
        box[1, axis] = max(box[1, axis], position[slot, axis])


@entry
def fit_box(graph: MapArrays, box: Array) -> None:
    """Make `box` the exact bounding box of the map."""
    for axis in range(3):
        box[0, axis], box[1, axis] = math.inf, -math.inf
    for slot in range(len(graph.present)):
        if graph.present[slot]:
            _widen(box, graph.position, slot)


@inner
def wanted_radius(objective: Objective, box: Array) -> float:
    if objective.max_radius > 0:
        return objective.max_radius
    square = square_length(box[1, 0] - box[0, 0], box[1, 1] - box[0, 1], box[1, 2] - box[0, 2])
    return objective.radius_fraction * math.sqrt(square)


@entry
def components(
    partition: Partition, objective: Objective, box: Array
) -> tuple[float, float, float, float, float]:
    """The five components of the fitness, from what is kept for each cluster."""
    totals, radius = partition.totals[0], wanted_radius(objective, box)
    if totals.landmarks == 0:
        return 1.0, 1.0, 1.0, 1.0, 1.0
    visibility = homogeneity = compactness = exits = 0.0
    for cluster in partition.clusters:
        if cluster.size > 0:
            visibility += cluster.size * fitness.visibility(cluster.radius, radius)
            homogeneity += cluster.size * cluster.homogeneity
            compactness += cluster.size * cluster.compactness
            exits += cluster.exits
    enclosure = 1.0 - exits / max(totals.arcs, 1)
    return (
        visibility / totals.landmarks,
        fitness.parallel_efficiency(sizes_of(totals), objective.cluster_size),
        fitness.predictability(sizes_of(totals), objective.cluster_size),
        homogeneity / totals.landmarks,
        (compactness / totals.landmarks + enclosure) / 2,
    )
