"""What the commands print and write."""

import sys
from dataclasses import asdict

from map_clustering_ros.core.base.compiled import before_compilation, is_cached
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.planning.planner import Plan
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.core.search.fitness import Fitness
from map_clustering_ros.formats import write_map


def announce_compilation() -> None:
    """Say so now if the cache is cold, or else as soon as a kernel turns out to be missing."""

    def announce() -> None:
        print("Compiling the search. This takes about half a minute, once.", file=sys.stderr)
        before_compilation(lambda: None)

    before_compilation(announce)
    if not is_cached():
        announce()


def print_row(name: str, value: object) -> None:
    print(f"{name:<22}{value}")


def print_clustering(layout: Layout, fitness: Fitness) -> None:
    print_row("landmarks", f"{len(layout.positions):,}")
    if layout.founders is not None:
        print_row("places", f"{len(set(layout.founders.tolist())):,}")
    print_row("routes", f"{len(layout.routes):,}, of which {layout.is_cut().sum():,} are cut")
    sizes = layout.cluster_sizes()
    span = f", of {sizes.min():,} to {sizes.max():,} landmarks" if len(sizes) else ""
    print_row("clusters", f"{len(sizes):,}{span}")
    for name, value in asdict(fitness).items():
        print_row("fitness" if name == "total" else f"  {name}", f"{value:.4f}")


def write_outputs(
    result: Clustering, output: str | None, picture: str | None, plan: Plan | None = None
) -> None:
    if output:
        write_map(result, output)
        print_row("wrote", output)
    if picture:
        from map_clustering_ros.plotting.pictures import plot

        plot(result, picture, plan)
        print_row("drew", picture)
