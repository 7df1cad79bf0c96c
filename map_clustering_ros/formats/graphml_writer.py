"""Writing a clustered map as GraphML."""

import math
import re
from itertools import count
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import Route
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats.differences import Arc, FileMap, arcs_of
from map_clustering_ros.formats.graphml import AXES, CENTRE, Network

EMPTY = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="{}"/></graphml>'
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_POSITION_KEYS = {"pos", *(name for pair in AXES for name in pair)}


def write(result: Clustering, path: Path) -> None:
    now, source = FileMap(result.graph), result.graph.source
    for landmark in now.positions:
        if isinstance(landmark, str) and _NOT_IN_XML.search(landmark):
            raise MapError(f"the id of landmark {landmark!r} has a character that XML cannot hold")
    if source and source.extension == ".graphml":
        content = source.content
    else:
        is_directed = any(route.one_way for route in now.routes)
        content = EMPTY.format("directed" if is_directed else "undirected").encode()
    update = _GraphMlEditor(Network(content), now)
    update.nodes(list(result.assignment.values()))
    update.edges()
    nx.write_graphml_xml(update.network, str(path))


class _GraphMlEditor:
    """Builds the graph of a file again, with what has changed on the map since."""

    def __init__(self, file: Network, now: FileMap) -> None:
        self.file, self.now, self.before = file, now, FileMap(file.graph)
        self.moved = now.moved_since(self.before)
        self.network = nx.MultiDiGraph() if file.is_directed else nx.MultiGraph()
        self.network.graph.update(file.network.graph)
        # OSMnx loads a file only if all its values are text, as it saves them.
        self.is_text = any(
            isinstance(data.get(file.axes[0]), str) for data in file.network.nodes.values()
        )
        if file.projection:
            self.network.graph.update(self._typed(dict(zip(CENTRE, file.projection, strict=True))))

    def nodes(self, cluster_ids: list[int]) -> None:
        positions = np.array(list(self.now.positions.values())).reshape(-1, 3)
        if self.file.projection:
            positions[:, :2] = self.file.projection.degrees(positions[:, :2])
        needs_z = positions[:, 2].any() or self.file.graph.arrays.position[:, 2].any()
        axes = self.file.axes[: 3 if needs_z else 2]
        rows = zip(self.now.positions, positions.tolist(), cluster_ids, strict=True)
        for landmark, position, cluster_id in rows:
            data = self.file.network.nodes.get(landmark, {})
            if landmark in self.moved or landmark not in self.before.positions:
                data = {key: data[key] for key in data if key.lower() not in _POSITION_KEYS}
                data |= self._typed(dict(zip(axes, position, strict=False)))
            self.network.add_nodes_from([(landmark, data | self._typed({"cluster": cluster_id}))])

    def edges(self) -> None:
        edges = self._source_edges()
        taken = {str(key) for _, _, key, _ in edges}
        free = (number for number in count() if str(number) not in taken)
        has_lengths = any("length" in data for *_, data in edges)
        has_default_cost = bool(self.file.edge_default.keys() & {"cost", "length"})
        outdated: dict[Arc, tuple[Any, dict[str, Any]]] = {}
        for start, end, key, data in edges:
            if start in self.moved or end in self.moved:
                data.pop("geometry", None)
            arcs = list(arcs_of(self.file.route(start, end, data)))
            if all(self.now.agrees_on(arc, self.before) for arc in arcs):
                key = next(free) if key is None else key
                self.network.add_edges_from([(start, end, key, data)])
            else:
                outdated.update(dict.fromkeys(arcs, (key, data)))

        for route in self.now.routes:
            for start, end, one_way, cost in self._lacking(route, outdated):
                key, data = outdated.get((start, end), (None, {}))
                values: dict[str, Any] = {}
                if has_lengths and "length" not in data:
                    values["length"] = math.dist(self.now.positions[start], self.now.positions[end])
                if cost is not None or has_lengths or has_default_cost or "cost" in data:
                    values["cost"] = math.nan if cost is None else cost
                if one_way and not self.file.is_directed:
                    values |= {"oneway": True, "from": str(start), "to": str(end)}
                elif "oneway" in data:
                    values["oneway"] = (end, start) not in self.now.costs
                if key is None or self.network.has_edge(start, end, key):
                    key = next(free)
                self.network.add_edges_from([(start, end, key, data | self._typed(values))])

    def _source_edges(self) -> list[tuple[Any, Any, Any, dict[str, Any]]]:
        """Each edge with its id, which networkx keeps as a key or else as an attribute."""
        if self.file.network.is_multigraph():
            return list(self.file.network.edges(keys=True, data=True))
        edges = self.file.network.edges(data=True)
        return [(start, end, data.pop("id", None), data) for start, end, data in edges]

    def _lacking(self, route: Route, outdated: dict[Arc, Any]) -> list[Route]:
        """The edges that a route needs beside those that were kept."""
        arcs = [
            a for a in arcs_of(route) if a in outdated or not self.now.agrees_on(a, self.before)
        ]
        if len(arcs) == 2 and not self.file.is_directed:
            return [route]
        return [Route(start, end, True, route.cost) for start, end in arcs]

    def _typed(self, values: dict[str, Any]) -> dict[str, Any]:
        return {key: str(value) for key, value in values.items()} if self.is_text else values
