"""What a state file holds: the map, who gave each part of it, its clusters and the population.

What grows with the map is kept as arrays, in pages of about 4 kB. So one arrival writes a few
pages, and a loop closure that moves every pose writes no row at a time.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph

# By table and key, the rest of each row. In a journal, None deletes the row.
Rows: TypeAlias = defaultdict[str, dict[Any, Any]]

PAGED = ("landmarks", "claims", "segments", "population")
TABLES = {  # The key, and the other columns.
    **dict.fromkeys(PAGED, ("page INTEGER", "rows")),
    "sources": ("number INTEGER", "topic", "ns"),
    "map_file": ("name", "content"),
    "facts": ("name", "value"),
    "latched": ("number INTEGER", "topic", "stamp", "sequence", "latest", "namespaces"),
    "archives": ("digest", "name"),
    "pending": ("number INTEGER", "lengths", "messages"),
}

# The kinds of claim. A tie joins a landmark to the first one on its spot.
LANDMARK, LINE, TWO_WAY, ONE_WAY, TIE = range(5)
MAP_FILE, SNAPPING = 0, 1  # The sources that are no topic.
FIRST_SOURCE = 2

# Each table is given as its unused row. This one has a row for each slot of the graph.
NO_LANDMARK = np.array(
    (0, NONE, NONE, 0),
    [("id", "<i4"), ("cluster", "<i4"), ("founder", "<i4"), ("position", "<f8", 3)],
)
# One thing that one source gave. A landmark or a line has its id as both `start` and `end`, and
# a landmark that was refused has no slot. A cost of NaN is the route's length.
NO_CLAIM = np.array(
    (NONE, NONE, 0, 0, NONE, np.nan),
    [*((name, "<i4") for name in ("source", "kind", "start", "end", "slot")), ("cost", "<f8")],
)
# Two points of a line, which is a row of the claims. Each is bound to the landmark in `ends` that
# was at that distance. It is NaN until one has been near, and infinite once that one has gone.
NO_SEGMENT = np.array(
    (NONE, 0, 0, 0, np.nan),
    [
        ("line", "<i4"),
        ("one_way", "<i4"),
        ("ends", "<i4", 2),
        ("points", "<f8", (2, 3)),
        ("distances", "<f8", 2),
    ],
)


def no_rows() -> Rows:
    return defaultdict(dict)


def rows_per_page(array: Array) -> int:
    return max(1, 4000 // (array.itemsize * math.prod(array.shape[1:])))


def pages_of(array: Array, numbers: Iterable[int] | None = None) -> dict[int, tuple[bytes]]:
    """These pages of an array, or all."""
    size = rows_per_page(array)
    numbers = range(-(-len(array) // size)) if numbers is None else numbers
    return {each: (array[each * size : (each + 1) * size].tobytes(),) for each in numbers}


def _array_of(pages: Mapping[int, tuple[bytes]], unused: Array) -> Array:
    size = rows_per_page(unused[None])
    array = np.full(((max(pages, default=-1) + 1) * size, *unused.shape), unused)
    for number, (data,) in pages.items():
        rows = np.frombuffer(data, unused.dtype).reshape(-1, *unused.shape)
        array[number * size :][: len(rows)] = rows
    return array


def pair_keys(starts: Any, ends: Any) -> Any:
    """One number for two 32-bit ids, or for each pair of two arrays of them."""
    return starts * np.int64(1 << 32) + (ends & np.int64(0xFFFFFFFF))


def pairs_of(keys: Array) -> Array:
    return np.column_stack((keys >> 32, keys)).astype(np.int32)


def arcs_of(starts: Array, ends: Array, one_way: Array) -> Array:
    """The `pair_keys` of the directions in which routes are open."""
    is_route = starts != ends
    return np.concatenate(
        (pair_keys(starts, ends)[is_route], pair_keys(ends, starts)[is_route & (one_way == 0)])
    )


def arcs_of_claims(claims: Array) -> Array:
    return arcs_of(claims["start"], claims["end"], claims["kind"] == ONE_WAY)


def arcs_of_segments(segments: Array) -> Array:
    bound = segments[~np.isnan(segments["distances"].sum(axis=1))]
    return arcs_of(bound["ends"][:, 0], bound["ends"][:, 1], bound["one_way"])


class SavedMap(NamedTuple):
    """The paged tables as arrays."""

    landmarks: Array = NO_LANDMARK[None][:0]
    claims: Array = NO_CLAIM[None][:0]
    segments: Array = NO_SEGMENT[None][:0]
    population: Array = np.empty((0, 0), "<f4")  # By slot, as far as it was saved.

    @classmethod
    def of(cls, rows: Rows) -> "SavedMap":
        try:
            (settings,) = rows["facts"].get("clustered_with", ("{}",))
            no_genes = np.zeros(json.loads(settings).get("population_size", 1), "<f4")
            unused = NO_LANDMARK, NO_CLAIM, NO_SEGMENT, no_genes
            return cls(*map(_array_of, (rows[name] for name in PAGED), unused))
        except (ValueError, TypeError) as error:
            raise MapError(f"the state file is corrupt and was left as it is ({error})") from None

    def is_empty(self) -> bool:
        """Whether it has nothing but the claims of landmarks that were refused."""
        claims = self.claims[self.claims["source"] != NONE]
        return bool(((claims["kind"] == LANDMARK) & (claims["slot"] == NONE)).all())

    def slots(self) -> Array:
        """The rows that hold a landmark. `graph` gives them new slots in this order."""
        return np.flatnonzero(self.landmarks["cluster"] != NONE)

    def graph(self, waiting: bool) -> MapGraph:
        """The map, and with `waiting` the routes that wait too."""
        landmarks = self.landmarks[self.slots()]
        priced = self.claims[~np.isnan(self.claims["cost"])]
        costs = np.r_[priced["cost"], priced["cost"][priced["kind"] != ONE_WAY]]
        # A route that has a cost comes first, and so keeps it whoever else gives the route.
        given = arcs_of_claims(priced), arcs_of_claims(self.claims), arcs_of_segments(self.segments)
        arcs, firsts = np.unique(np.concatenate(given), return_index=True)
        costs = np.append(costs, np.nan)[np.minimum(firsts, len(costs))]

        ends = pairs_of(arcs)
        if not waiting:
            is_known = np.isin(ends, landmarks["id"]).all(axis=1)
            ends, costs = ends[is_known], costs[is_known]
        awaited = np.setdiff1d(ends, landmarks["id"])
        ids = np.r_[landmarks["id"], awaited]
        positions = np.concatenate((landmarks["position"], np.zeros((len(awaited), 3))))
        order = np.argsort(ids)
        ends = order[np.searchsorted(ids, ends, sorter=order)]
        one_way = np.ones(len(ends), bool)
        return MapGraph.from_arrays(ids.tolist(), positions, ends, one_way, costs, len(awaited))
