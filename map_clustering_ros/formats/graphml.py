"""Reading GraphML through networkx, with the conventions of OSMnx."""

import io
import math
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ErrorString

import networkx as nx
import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph, Route, SourceFile
from map_clustering_ros.core.graph.validation import LandmarkId, checked_cost, checked_positions
from map_clustering_ros.formats.projection import Projection
from map_clustering_ros.formats.tables import assemble, file_id

AXES = (("x", "y"), ("lon", "lat"), ("lng", "lat"), ("long", "lat"), ("longitude", "latitude"))
CENTRE = ("centre_longitude", "centre_latitude")  # Lets a file that we wrote keep its metres.

# No projection puts a real map within 180 m of its origin, but robots' tools say 3857 for metres.
_GEOGRAPHIC = re.compile(
    r"^GEO[GD]C|longlat|latlong|crs:?84|^wgs ?84$|(^|epsg:+)(?!3857)\d{4}\b", re.I
)
_COORDINATE = re.compile(r"[^\s,;!()\[\]]+")
_LATE_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?(\s+)(<\?xml.*?\?>)")


class Network:
    """A parsed file, how it gives positions, and the map that it gives."""

    def __init__(self, content: bytes) -> None:
        self.network = _parsed(content)
        self.is_directed = self.network.is_directed()
        self.edge_default = self.network.graph.get("edge_default", {})
        self.projection: Projection | None = None
        default = self.network.graph.get("node_default", {})
        for _, data in self.network.nodes(data=True):
            if "pos" in data and "x" not in data:
                data.update(zip("xyz", _COORDINATE.findall(str(data["pos"])), strict=False))
        nodes = [default | data for _, data in self.network.nodes(data=True)]
        self.axes = _axes(set().union(*nodes))
        ids = list(self.network)
        positions = checked_positions(ids, list(map(self._position, ids, nodes)))
        if ids and self._is_in_degrees(positions):
            self._project(ids, positions)

        routes = [self.route(*edge) for edge in self.network.edges(data=True)]
        ends = [end for route in routes for end in route[:2]]
        one_way = np.array([route.one_way for route in routes], bool)
        costs = np.array([route.cost for route in routes], float)
        self.graph = assemble(ids, positions, ends, "edge {}".format, one_way, costs)

    def route(self, start: LandmarkId, end: LandmarkId, data: Mapping[str, Any]) -> Route:
        if self.edge_default:
            data = self.edge_default | data
        cost = _number(data.get("cost", data.get("length")))
        is_unset = cost in (None, "") or (isinstance(cost, float) and math.isnan(cost))
        cost = None if is_unset else checked_cost(start, end, cost)
        if self.is_directed:
            return Route(start, end, True, cost)
        # In an undirected graph OSMnx keeps a street's direction in its attributes.
        if str(data.get("oneway")).lower() in ("true", "yes", "1"):
            first, last = (file_id(str(data.get(key)).removesuffix(".0")) for key in ("from", "to"))
            if {first, last} == {start, end}:
                return Route(first, last, True, cost)
        return Route(start, end, False, cost)

    def _position(self, node: LandmarkId, data: Mapping[str, Any]) -> list[Any]:
        x, y, z = self.axes
        if x not in data or y not in data:
            raise MapError(
                f"node {node!r} has no position: it needs the attributes {x!r} and {y!r}"
                + (", or 'lon' and 'lat'" if x == "x" else "")
            )
        return [_number(data[x]), _number(data[y]), _number(data.get(z) or 0.0)]

    def _is_in_degrees(self, positions: Array) -> bool:
        if self.axes[0].lower() != "x" or CENTRE[0] in self.network.graph:
            return True
        if not (np.median(np.abs(positions[:, :2]), axis=0) <= (180, 90)).all():
            return False
        if "crs" in self.network.graph:
            return bool(_GEOGRAPHIC.search(str(self.network.graph["crs"])))
        # What OSMnx saves for Gephi has no "crs".
        return any("street_count" in at or "osmid" in at for at in self.network.nodes.values())

    def _project(self, ids: list[LandmarkId], positions: Array) -> None:
        degrees = positions[:, :2]
        for row in np.flatnonzero((np.abs(degrees) > (360, 90)).any(axis=1))[:1]:
            raise MapError(
                f"node {ids[row]!r} needs a longitude and a latitude, not {degrees[row].tolist()}"
            )
        centre = [_number(self.network.graph.get(key)) for key in CENTRE]
        has_centre = all(isinstance(angle, float) and math.isfinite(angle) for angle in centre)
        self.projection = Projection(*centre) if has_centre else Projection.around(degrees)
        positions[:, :2] = self.projection.metres(degrees)


def read(path: Path) -> MapGraph:
    content = path.read_bytes()
    graph = Network(content).graph
    graph.source = SourceFile(".graphml", content)
    return graph


def _parsed(content: bytes) -> "nx.Graph":
    # XML allows no blank line above its declaration.
    content = _LATE_DECLARATION.sub(rb"\2\1", content[:1000]) + content[1000:]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of ports and untyped keys, which change no map.
            return nx.read_graphml(io.BytesIO(content), node_type=_node_id)
    except ParseError as error:
        line, column = error.position
        cause = ErrorString(error.code)
        raise MapError(f"line {line}, column {column + 1}: not valid XML ({cause})") from None
    except KeyError as error:
        cause = f"{error} is neither a type nor a truth value of GraphML"
        raise MapError(_line_of(error, content) + cause) from None
    except (nx.NetworkXError, ValueError, TypeError, AttributeError, LookupError) as error:
        raise MapError(f"{_line_of(error, content)}not valid GraphML ({error})") from None


def _line_of(error: Exception, content: bytes) -> str:
    """networkx quotes a value that it refuses, and does not say where it stands."""
    quoted = re.search(r"'(.+)'$", str(error))
    found = quoted and re.search(b'[">]%s["<]' % re.escape(quoted[1].encode()), content)
    return f"line {len(content[: found.end()].splitlines())}: " if found else ""


def _node_id(text: str | None) -> LandmarkId:
    if text is None:
        raise MapError('a node needs an "id", and an edge a "source" and a "target"')
    return file_id(text)


def _axes(attributes: set[str]) -> tuple[str, str, str]:
    """The attributes that hold a position, as the file spells them."""
    spelled = {name.lower(): name for name in sorted(attributes)}
    x, y = next((pair for pair in AXES if spelled.keys() >= set(pair)), AXES[0])
    return spelled.get(x, x), spelled.get(y, y), spelled.get("z", "z")


def _number(value: Any) -> Any:
    """OSMnx saves numbers as text. Other text is left for the checks to name."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return value
