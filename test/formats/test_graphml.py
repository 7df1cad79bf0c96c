import math

import networkx as nx
import pytest
from map_files import arcs_of, clustered, positions_of

from map_clustering_ros import MapError, MapGraph, read_map, write_map

DEGREE = 6_371_009 * math.pi / 180


@pytest.fixture
def path(tmp_path):
    return tmp_path / "town.graphml"


def saved(network, path):
    nx.write_graphml_xml(network, str(path))
    return read_map(path)


def streets(kind=nx.MultiDiGraph, **attributes):
    """As OSMnx saves a graph: all values are text."""
    network = kind(**attributes)
    for node, x, y in [(1, "179.999", "60"), (2**40, "-179.999", "60"), (3, "179.999", "60.001")]:
        network.add_node(node, x=x, y=y, street_count="2")
    network.add_edge(1, 2**40, length="150", oneway="False", name="<Rue & Straße>")
    network.add_edge(2**40, 1, length="150", oneway="False", geometry="LINESTRING (0 0, 1 1)")
    network.add_edge(3, 1, length="120", oneway="True", to="1", **{"from": "3"})
    network.add_edge(3, 1, length="130", oneway="True", to="1", **{"from": "3"})
    return network


@pytest.mark.parametrize("kind", [nx.MultiDiGraph, nx.MultiGraph])
@pytest.mark.parametrize(
    "crs",
    [
        "epsg:4326",
        "{'init': 'epsg:4326'}",
        "+proj=longlat +ellps=WGS84",
        "EPSG:6668",
        "EPSG:4269",
        None,
    ],
)
def test_degrees_become_metres_and_one_way_streets_stay_so(path, kind, crs):
    graph = saved(streets(kind, **({"crs": crs} if crs else {})), path)
    first, east, north = map(graph.position, (1, 2**40, 3))
    assert (east[0] - first[0], north[1] - first[1]) == pytest.approx([DEGREE / 1000] * 2)
    assert arcs_of(graph) == {(1, 2**40): 150, (2**40, 1): 150, (3, 1): 120}


def test_projected_coordinates_stay(path):
    assert saved(streets(crs="epsg:32618"), path).position(1) == (179.999, 60, 0)


@pytest.mark.parametrize(
    ("first", "second", "distance"),
    [
        ({"x": 1, "y": 2}, {"x": 4.0, "y": 6.0}, 5),
        ({"X": 0, "Y": 0}, {"X": 0, "Y": 3, "Z": 4}, 5),
        ({"pos": "(1, 2)"}, {"pos": "[4 6]"}, 5),
        ({"Longitude": 5, "Latitude": 1}, {"Longitude": 5, "Latitude": 3}, 2 * DEGREE),
    ],
)
def test_positions_go_by_their_usual_names(path, first, second, distance):
    network = nx.Graph()
    network.add_nodes_from([("n0", first), ("n1", second)])
    assert math.dist(*positions_of(saved(network, path)).values()) == pytest.approx(distance)


def test_defaults_of_keys_count(path):
    network = nx.Graph(node_default={"y": 7}, edge_default={"cost": 2})
    network.add_nodes_from([(1, {"x": 1}), (2, {"x": 2, "y": 0}), (3, {"x": 3})])
    network.add_edges_from([(1, 2), (2, 3, {"cost": 5})])
    graph = saved(network, path)
    assert (graph.position(1), arcs_of(graph)[1, 2]) == ((1, 7, 0), 2)


def test_a_byte_order_mark_and_blank_lines_change_nothing(path):
    graph = saved(streets(), path)
    path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert positions_of(read_map(path)) == positions_of(graph)


def test_writing_back_keeps_every_attribute_as_text(path):
    write_map(clustered(saved(source := streets(crs="epsg:4326"), path)), path)
    written = nx.read_graphml(path, node_type=int)
    assert [data.pop("cluster") for data in written.nodes.values()] == ["0", "0", "1"]
    assert dict(written.nodes) == dict(source.nodes)
    assert list(written.edges(data=True)) == list(source.edges(data=True))
    assert written.graph["crs"] == "epsg:4326"


def test_a_moved_landmark_gets_degrees_and_a_new_street_a_length(path):
    graph = saved(streets(crs="epsg:4326"), path)
    graph.add_landmark(2**40, (graph.position(3)[0], graph.position(3)[1] + DEGREE / 1000))
    graph.add_route(3, 2**40, one_way=True)
    write_map(clustered(graph), path)
    written = nx.read_graphml(path, node_type=int)
    assert float(written.nodes[2**40]["y"]) == pytest.approx(60.002, abs=1e-7)
    [street] = written[3][2**40].values()
    assert float(street["length"]) == pytest.approx(DEGREE / 1000)
    assert "LINESTRING" not in path.read_text()


def test_a_name_that_xml_cannot_hold_is_refused(path):
    graph = MapGraph()
    graph.add_landmark("bell\a", (0, 0))
    with pytest.raises(MapError, match="XML cannot hold"):
        write_map(clustered(graph), path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</graphml>", "", r"line \d+, column 1: not valid XML"),
        (">60.001<", ">60,001<", "landmark 3 needs a position"),
        (">60.001<", ">600.01<", "node 3 needs a longitude and a latitude"),
        (">120<", ">-1<", "from 3 to 1 needs a finite cost"),
        ('source="3"', 'source="4"', "node 4 has no position"),
        ('source="3"', "", 'an edge a "source"'),
        ('"string"', '"text"', "line 3: 'text' is neither a type"),
        ('"string"', '"double"', r"line \d+: .*could not convert"),
    ],
)
def test_a_broken_file_is_named_with_the_place_and_the_cause(path, old, new, cause):
    saved(streets(), path)
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(MapError, match=f"town.graphml: .*{cause}"):
        read_map(path)


def test_public_streets_are_in_metres(shared):
    positions = read_map(shared / "files" / "westminster.graphml").arrays.position
    assert positions.max(axis=0) - positions.min(axis=0) == pytest.approx((7200, 6100, 0), abs=100)
    graph = read_map(shared / "files" / "nyc_graph.graphml")
    assert graph.position(42421806)[1] == pytest.approx(4.5e6, rel=0.01)
    assert any(route.one_way for route in graph.routes())
