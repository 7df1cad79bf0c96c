"""The project's own format. A result is a map with more keys, so it can be read as either."""

import json
import reprlib
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph, Route, SourceFile
from map_clustering_ros.core.graph.validation import checked_cost, checked_positions
from map_clustering_ros.core.results import Clustering, Level
from map_clustering_ros.formats.tables import assemble, file_id, file_ids, names_of

VERSION = 1
_KEYS = {
    "version",
    "fitness",
    "settings",
    "clusters",
    "levels",
    "assignment",
    "landmarks",
    "routes",
}


def parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise MapError(f"{place}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise MapError("the JSON is nested too deeply") from None
    except UnicodeError:
        raise
    except ValueError:
        raise MapError("a number in the JSON has thousands of digits") from None


def read(path: Path) -> MapGraph:
    document = parsed(path.read_bytes())
    if isinstance(document, dict) and "features" in document and "landmarks" not in document:
        raise MapError("this looks like a route graph; name it .geojson")
    if not isinstance(document, dict) or "landmarks" not in document or "routes" not in document:
        raise MapError('a map is an object with the keys "landmarks" and "routes"')
    if document.get("version", VERSION) not in range(VERSION + 1):
        raise MapError(f"its format is version {document['version']}; this release reads {VERSION}")
    landmarks = _rows(document, "landmarks", (3, 4), "[id, x, y] or [id, x, y, z]")
    ids = file_ids([row[0] for row in landmarks], "landmarks[{}]".format)
    positions = checked_positions(ids, [row[1:] for row in landmarks])
    routes = _rows(document, "routes", (2, 3), "[id, id] or [id, id, {options}]")
    one_way, costs = _take_options(routes)
    ends = list(chain.from_iterable(routes))
    graph = assemble(ids, positions, ends, "routes[{}]".format, one_way, costs)
    if others := {key: value for key, value in document.items() if key not in _KEYS}:
        graph.source = SourceFile(".json", json.dumps(others).encode())
    return graph


def _rows(document: dict[str, Any], key: str, lengths: tuple[int, int], shape: str) -> list[Any]:
    rows = document[key]
    if not isinstance(rows, list):
        raise MapError(f'"{key}" must be a list of {shape}')
    for index, row in enumerate(rows):
        if not isinstance(row, list) or len(row) not in lengths:
            raise MapError(f"{key}[{index}] must be {shape}, not {reprlib.repr(row)}")
    return rows


def _take_options(routes: list[list[Any]]) -> tuple[Array, Array]:
    one_way, costs = np.zeros(len(routes), bool), np.full(len(routes), np.nan)
    for index, route in enumerate(routes):
        if len(route) == 3:
            options, (start, end) = route.pop(), route
            is_known = isinstance(options, dict) and options.keys() <= {"one_way", "cost"}
            if not is_known or options.get("one_way", False) not in (True, False):
                raise MapError(
                    f'routes[{index}]: options look like {{"one_way": true, "cost": 2.5}}, '
                    f"not {reprlib.repr(options)}"
                )
            one_way[index] = options.get("one_way", False)
            costs[index] = checked_cost(start, end, options.get("cost"))
    return one_way, costs


def read_assignment(path: Path) -> dict[str, str]:
    document = parsed(path.read_bytes())
    assignment = document.get("assignment", document) if isinstance(document, dict) else None
    if not isinstance(assignment, dict) or "landmarks" in assignment:
        raise MapError('a result has the key "assignment", an object from landmark id to cluster')
    for landmark, cluster in assignment.items():
        if not isinstance(cluster, int | float | str):
            raise MapError(f"landmark {landmark} needs a cluster, not {reprlib.repr(cluster)}")
    return {landmark: str(file_id(cluster)) for landmark, cluster in assignment.items()}


def write(result: Clustering, path: Path) -> None:
    names = names_of(result.graph)
    positions = result.layout.positions.tolist()
    document = {
        "version": VERSION,
        "fitness": asdict(result.fitness),
        "settings": asdict(result.settings),
        "clusters": _written_clusters(result.levels[0]),
        "levels": [_written_clusters(level) for level in result.levels[1:]],
        "assignment": {names[landmark]: cluster for landmark, cluster in result.assignment.items()},
        "landmarks": [[name, *at] for name, at in zip(names.values(), positions, strict=True)],
        "routes": [
            [names[r.start], names[r.end], *_written_options(r)] for r in result.graph.routes()
        ],
    }
    if (source := result.graph.source) and source.extension == ".json":
        document |= json.loads(source.content)
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _written_clusters(level: Level) -> list[dict[str, Any]]:
    columns = [column.tolist() for column in level.clusters]
    rows = zip(*columns, map(level.parents.get, columns[0]), strict=True)
    return [
        dict(zip(("id", "size", "centre", "radius", "parent"), row, strict=True)) for row in rows
    ]


def _written_options(route: Route) -> list[dict[str, Any]]:
    options: dict[str, Any] = {"one_way": True} if route.one_way else {}
    if route.cost is not None:
        options["cost"] = route.cost
    return [options] if options else []
