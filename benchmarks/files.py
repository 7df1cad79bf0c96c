"""Read and write map files, beside the bare parse of each file's library."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import networkx as nx
from peers import map_files, print_header, print_row, print_targets

from map_clustering_ros import MapGraph, cluster, read_map, write_map
from map_clustering_ros.formats import WRITERS
from map_clustering_ros.simulation.maps import town

TARGET_RATIO = 5  # Of reading to the bare parse.
TARGET_LANDMARKS = 1000  # Smaller files are shown and not judged: fixed costs outweigh their parse.


def cpu_time(call: Callable[[], object], budget: float = 0.3) -> float:
    """The least CPU time of a call, over two runs or as many as fit the budget, in seconds."""
    seconds: list[float] = []
    while len(seconds) < 2 or sum(seconds) < budget:
        start = time.process_time()
        outcome = call()  # Held, so that freeing it is not timed.
        seconds.append(time.process_time() - start)
        del outcome
    return min(seconds)


def write_plain_json(graph: MapGraph, path: Path) -> None:
    landmarks = [[landmark, *graph.position(landmark)] for landmark in graph]
    path.write_text(json.dumps({"landmarks": landmarks, "routes": [r[:2] for r in graph.routes()]}))


def write_g2o(graph: MapGraph, path: Path) -> None:
    lines = ["VERTEX_SE2 {} {} {} 0".format(each, *graph.position(each)) for each in graph]
    for start, end, *_ in graph.routes():
        x, y, _ = (b - a for a, b in zip(graph.position(start), graph.position(end), strict=True))
        lines.append(f"EDGE_SE2 {start} {end} {x:g} {y:g} 0 44.7214 0 0 44.7214 0 44.7214")
    path.write_text("\n".join(lines))


def generated(sizes: list[int], folder: Path) -> Iterator[Path]:
    for size in sizes:
        result = cluster(town(size), effort="quick")
        for extension in (".json", ".geojson", ".g2o", ".graphml"):
            path = folder / f"town_{size}{extension}"
            if extension == ".json":
                write_plain_json(result.graph, path)
            elif extension == ".g2o":
                write_g2o(result.graph, path)
            elif extension in WRITERS:
                write_map(result, path)
            else:
                continue
            yield path


def bare_parse(path: Path, graph: MapGraph, folder: Path) -> float:
    if path.suffix.lower() == ".graphml":
        return cpu_time(lambda: nx.read_graphml(path))
    if path.suffix.lower() == ".g2o":
        write_plain_json(graph, path := folder / "same.json")
    return cpu_time(lambda: json.loads(path.read_bytes()))


def measure(path: Path, folder: Path) -> tuple[int, float]:
    """Print a file's row, and return its landmark count and its ratio to the bare parse."""
    graph = read_map(path)
    ours, bare = cpu_time(lambda: read_map(path)), bare_parse(path, graph, folder)
    result = cluster(graph, effort="quick")
    extension = path.suffix.lower() if path.suffix.lower() in WRITERS else ".csv"
    writing = cpu_time(lambda: write_map(result, folder / f"written{extension}"))
    times = (f"{1000 * seconds:,.2f}" for seconds in (ours, bare, writing))
    print_row(path.name, f"{len(graph):,}", *times, f"{ours / bare:.2f}")
    return len(graph), ours / bare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=Path, help="a folder of maps; without it, generated towns")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000, 50_000])
    options = parser.parse_args()
    print_header("Files", "File", "Landmarks", "Read ms", "Bare parse ms", "Write ms", "Read/bare")
    worst: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        if options.files:
            paths = map_files(options.files)
        else:
            paths = list(generated(options.sizes, Path(scratch)))
        for path in paths:
            landmarks, ratio = measure(path, Path(scratch))
            if landmarks >= TARGET_LANDMARKS:
                extension = path.suffix.lower()
                worst[extension] = max(ratio, worst.get(extension, 0))
    name = f"reading over bare parse, worst from {TARGET_LANDMARKS:,} landmarks"
    print_targets(
        "File targets", [(f"{each}: {name}", worst[each], TARGET_RATIO, False) for each in worst]
    )


if __name__ == "__main__":
    main()
