"""The maps to measure on, and the peers to measure against."""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import kahip
import numba
import numpy as np
import pymetis
from scipy.sparse import coo_matrix, csr_matrix
from scipy.sparse.csgraph import dijkstra
from sklearn.cluster import AgglomerativeClustering

from map_clustering_ros import MapGraph, Settings, read_map, score
from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.metrics import pieces_of
from map_clustering_ros.core.search.local_search import new_workspace, polish
from map_clustering_ros.core.search.solution import commit, new_solution, read_solution
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.search.window import open_window
from map_clustering_ros.formats import MAP_READERS
from map_clustering_ros.simulation.maps import town

# Public maps, by name and landmarks: the cluster size, the best peer's fitness and a long search's.
REFERENCES = {
    ("nav2_warehouse", 96): (12, 0.8638, 0.8861),
    ("rmf_airport_terminal", 176): (20, 0.8265, 0.8400),
    ("lcas_riseholme", 190): (20, 0.8783, 0.9046),
    ("intel", 1728): (30, 0.8770, 0.8892),
    ("parking_garage", 1661): (30, 0.9299, 0.9328),
    ("osmnx_westminster", 3311): (30, 0.8607, 0.8748),
    ("manhattan3500", 3500): (30, 0.9082, 0.9169),
    ("kitti_00", 4541): (30, 0.8906, 0.8940),
    ("osm_campo_grande", 8699): (30, 0.8817, 0.9007),
    ("city10000", 10_000): (30, 0.9086, 0.9144),
    ("osm_andorra", 103_786): (30, 0.8264, 0.8379),
}


class Case(NamedTuple):
    name: str
    graph: MapGraph
    size_unless_public: int = 30

    @property
    def reference(self) -> tuple[int, float, float]:
        unknown = self.size_unless_public, np.nan, np.nan
        return REFERENCES.get((self.name, len(self.graph)), unknown)

    @property
    def is_public(self) -> bool:
        return not np.isnan(self.reference[1])

    @property
    def cluster_size(self) -> int:
        return self.reference[0]

    @property
    def parts(self) -> int:
        return max(round(len(self.graph) / self.cluster_size), 1)

    def lead(self, fitness: float) -> float:
        """0 ties the best peer and 1 the long search. NaN on a map without such figures.

        The fitness is rounded as they are, or the very same clustering would not tie.
        """
        _, peer, best = self.reference
        return (round(fitness, 4) - peer) / (best - peer)

    def layout(self, labels: Array | None = None) -> Layout:
        return Layout.of(self.graph, np.zeros(len(self.graph), int) if labels is None else labels)

    def fitness(self, labels: Array, **settings: object) -> float:
        assignment = dict(zip(self.graph, labels.tolist(), strict=True))
        return score(self.graph, assignment, cluster_size=self.cluster_size, **settings).total

    def adjacency(self) -> csr_matrix:
        routes, size = self.layout().routes, len(self.graph)
        arcs = np.concatenate((routes, routes[:, ::-1]))
        return coo_matrix((np.ones(len(arcs), int), arcs.T), shape=(size, size)).tocsr()


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--maps", type=Path, help="a folder of maps; without it, generated towns")
    parser.add_argument("--only", nargs="*", default=[], help="only the maps with these names")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cluster-size", type=int, default=30, help="public maps have their own")
    return parser


def map_files(folder: Path, only: Sequence[str] = ()) -> list[Path]:
    """The maps in a folder, smallest first, or only those with these names."""
    paths = [path for path in folder.glob("*") if path.suffix.lower() in MAP_READERS]
    if not paths:
        sys.exit(f"{folder} is no folder with maps in it")
    for name in set(only) - {name for path in paths for name in (path.stem, path.name)}:
        sys.exit(f"{folder} has no map called {name}")
    paths = [path for path in paths if not only or path.stem in only or path.name in only]
    return sorted(paths, key=lambda path: path.stat().st_size)


def cases(options: argparse.Namespace) -> Iterator[Case]:
    if options.maps is None:
        maps = ((f"town_{size}", town(size)) for size in (200, 2000, 10_000))
    else:
        maps = ((path.stem, read_map(path)) for path in map_files(options.maps, options.only))
    return (Case(name, graph, options.cluster_size) for name, graph in maps)


def pose_graphs(options: argparse.Namespace, *names: str) -> Iterator[Case]:
    """As `cases`, but of a folder that has these public maps only those."""
    if options.maps and not options.only:
        options.only = [name for name in names if (options.maps / f"{name}.json").exists()]
    return (case for case in cases(options) if len(case.graph) >= 1000)


def timed(call: Callable[[], object], repeats: int = 3) -> float:
    """The median time of a call, in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def metis(case: Case, tolerance: int = 100) -> tuple[Array, float]:
    """METIS's partition, and the time of its call alone."""
    matrix, results = case.adjacency(), []
    adjacency = pymetis.CSRAdjacency(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    )
    is_connected = pieces_of(case.layout()).max() == 0
    options = pymetis.Options(contig=int(is_connected), ufactor=tolerance)
    seconds = timed(
        lambda: results.append(
            pymetis.part_graph(case.parts, adjacency, recursive=False, options=options)
        )
    )
    return np.array(results[0][1]), seconds


def kahip_eco(case: Case) -> Array:
    matrix = case.adjacency()
    arrays = np.ones(len(case.graph), int), matrix.indptr, matrix.data, matrix.indices
    return np.array(
        kahip.kaffpa(*(each.tolist() for each in arrays), case.parts, 0.1, True, 0, 1)[1]
    )


def ward(case: Case) -> Array:
    model = AgglomerativeClustering(case.parts, connectivity=case.adjacency())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns that it joins up a map in several pieces.
        return model.fit_predict(case.layout().positions)


@numba.njit
def _anneal(graph, partition, objective, slots, rng):
    window, solution = open_window(graph, partition, objective, slots), new_solution(len(slots))
    read_solution(partition, window, solution)
    polish(window, solution, new_workspace(len(slots)), 0.1, 300, rng)
    commit(graph, partition, window, solution)


def annealing(case: Case, seed: int) -> Array:
    """Plain simulated annealing: 300 sweeps of border moves, from clusters around random seeds."""
    seeds = np.random.default_rng(seed).choice(len(case.graph), case.parts, replace=False)
    owners = dijkstra(case.adjacency(), indices=seeds, min_only=True, return_predecessors=True)[2]
    state, slots = (
        State(case.graph, Settings(case.cluster_size, seed=seed)),
        case.graph.present_slots(),
    )
    state.impose(slots, np.unique(owners, return_inverse=True)[1])
    _anneal(*state.arrays, slots, state.rng)
    state.publish()
    return state.cluster_ids[slots]


def mended(case: Case, labels: Array) -> Array:
    """A peer's partition, with each stray piece of a cluster given to a neighbour."""
    layout = case.layout(labels)
    pieces = pieces_of(layout)
    sizes, owners = np.bincount(pieces), np.zeros(pieces.max() + 1, int)
    owners[pieces] = labels
    largest = np.zeros(labels.max() + 1, int)
    by_size = np.argsort(sizes)
    largest[owners[by_size]] = by_size
    settled = largest[owners] == np.arange(len(sizes))
    arcs = pieces[np.concatenate((layout.routes, layout.routes[:, ::-1]))]
    while len(offers := arcs[~settled[arcs[:, 0]] & settled[arcs[:, 1]]]):
        owners[offers[:, 0]], settled[offers[:, 0]] = owners[offers[:, 1]], True
    return np.where(settled, owners, len(largest) + np.arange(len(sizes)))[pieces]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *cells: str) -> None:
    print(f"\n### {title}\n")
    print_row(*cells)
    print_row("---", *["--:"] * (len(cells) - 1))


Target = tuple[str, float, float, bool]  # Name, measured, wanted, and whether more is better.


def print_targets(title: str, targets: list[Target]) -> None:
    if known := [target for target in targets if not np.isnan(target[1])]:
        print_header(title, "Target", "Measured", "Wanted", "")
    for name, measured, wanted, at_least in known:
        is_met = measured >= wanted if at_least else measured <= wanted
        bound = f"{'at least' if at_least else 'at most'} {wanted:,g}"
        print_row(name, f"{measured:,.2f}", bound, "met" if is_met else "**missed**")
