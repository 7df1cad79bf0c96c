import copy
import json

import pytest
from map_files import arcs_of, clustered, nav2_graph, positions_of

from map_clustering_ros import MapError, MapGraph, read_map, write_map
from map_clustering_ros.simulation.maps import mesh


def feature(kind, coordinates=None, **properties):
    geometry = {"type": kind} | ({"coordinates": coordinates} if coordinates else {})
    return {"type": "Feature", "properties": properties, "geometry": geometry}


SITE = {
    "type": "FeatureCollection",
    "date_generated": "today",
    "features": [
        feature("Point", [0, 0], id=1, frame="map", metadata={"room": "Küche"}),
        feature("Point", [3, 4], id=2, operations={"halt": {"type": "stop", "trigger": "NODE"}}),
        feature("Point", [6, 0], id=3),
        feature("Polygon", [[[0, 0], [1, 0], [0, 1], [0, 0]]], name="keep out"),
        feature("MultiLineString", [[[0, 0], [1, 3], [3, 4]]], id=0, startid=1, endid=2),
        feature("MultiLineString", id=0, startid=2, endid=1, cost=0, overridable=True),
        feature("LineString", id=5, startid=2, endid=3, cost=9.5, overridable=False),
        feature("LineString", id=6, startid=3, endid=3),
    ],
}
TEXT = json.dumps(SITE, indent=1)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "site.GeoJSON").write_text(TEXT)
    return tmp_path / "site.GeoJSON"


def without_clusters(path):
    document = json.loads(path.read_text())
    for properties in (each["properties"] for each in document["features"]):
        properties.get("metadata", {}).pop("cluster_id", None)
        if properties.get("metadata") == {}:
            del properties["metadata"]
    return document


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        TEXT.replace('id": 2', 'id": "2"').encode(),
        TEXT.replace('id": 3', 'id": 3.0').encode(),
        TEXT.replace('"id": 3', '"id": 3, "metadata": null, "frame": null').encode(),
    ],
)
def test_a_route_graph_reads_alike_however_it_was_saved(path, content):
    path.write_bytes(content)
    graph = read_map(path)
    assert positions_of(graph) == {1: (0, 0, 0), 2: (3, 4, 0), 3: (6, 0, 0)}
    assert arcs_of(graph) == {(1, 2): None, (2, 1): None, (2, 3): 9.5}
    write_map(clustered(graph), path)
    assert [node["metadata"]["cluster_id"] for node in nav2_graph(path)[0]] == [0, 0, 1]


def test_writing_back_adds_the_clusters_and_nothing_else(path):
    write_map(clustered(read_map(path).copy()), path)
    assert without_clusters(path) == SITE


def test_edits_change_only_their_own_features(path):
    graph = read_map(path)
    graph.add_landmark(2, (3, 5))
    graph.remove_landmark(3)
    graph.add_route(2, 1, one_way=True, cost=2)
    graph.add_landmark(5, (9, 9))  # An edge had this id.
    graph.add_route(5, 1, one_way=True)
    write_map(clustered(graph), path)
    first, second, _, zone, there, back, *_ = copy.deepcopy(SITE["features"])
    second["geometry"]["coordinates"] = there["geometry"]["coordinates"][0][-1] = [3, 5]
    back["properties"].update(cost=2, overridable=False)
    node = feature("Point", [9, 9], id=4, frame="map", metadata={"original_landmark_id": "5"})
    edge = feature("LineString", [[9, 9], [0, 0]], id=7, startid=4, endid=1)
    assert without_clusters(path)["features"] == [first, second, zone, there, back, node, edge]


def test_another_map_is_numbered_for_nav2_in_the_given_frame(path):
    graph = MapGraph()
    for x, landmark in enumerate([2**16, 0, "dock", 2**16 - 1]):
        graph.add_landmark(landmark, (x, 0))
    graph.add_route(0, "dock")
    write_map(clustered(graph), path, frame="site")
    nodes, edges = nav2_graph(path)
    assert [each["id"] for each in nodes + edges] == [1, 0, 2, 2**16 - 1, 3, 4]
    originals = [node["metadata"].get("original_landmark_id") for node in nodes]
    assert originals == ["65536", None, "dock", None]
    assert {node["frame"] for node in nodes} == {"site"}


def test_a_map_beyond_16_bits_still_has_distinct_ids(path):
    write_map(clustered(mesh(120, 120)), path)
    ids = [each["properties"]["id"] for each in json.loads(path.read_text())["features"]]
    assert ids == list(range(120 * 120 + 4 * 119 * 120))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT[:200], r"line \d+, column"),
        ("[]", "FeatureCollection"),
        ('{"features": [7]}', r"features\[0\] must be an object"),
        ('{"features": [{"geometry": null}]}', "no feature is a Point"),
        (TEXT.replace('"id": 3', '"name": 3'), r'features\[2\] has no "id"'),
        (TEXT.replace('"startid": 1', '"from": 1'), r'features\[4\] has no "startid"'),
        (TEXT.replace('"startid": 1', '"startid": null'), r"features\[4\]: a landmark id"),
        (TEXT.replace('"startid": 1', '"startid": 8'), r"features\[4\]: there is no landmark 8"),
        (TEXT.replace('"id": 3', '"id": 2'), "landmark 2 is listed twice"),
        (TEXT.replace("9.5", "-1"), r"features\[6\]: .* cost of 0 or more"),
        (TEXT.replace('"map"', '"odom"'), r"features\[1\] is in the frame 'map' .* 'odom'"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_is_named_with_the_place_and_the_cause(path, content, cause):
    path.write_text(content)
    with pytest.raises(MapError, match=f"site.GeoJSON: .*{cause}"):
        read_map(path)


@pytest.mark.parametrize("name", ["warehouse", "depot", "aws", "sample"])
def test_public_graphs_keep_every_feature(shared, path, name):
    source = shared / "files" / f"{name}_graph.geojson"
    write_map(clustered(graph := read_map(source)), path)
    assert without_clusters(path) == json.loads(source.read_text())
    if name == "warehouse":
        assert sum(route.one_way for route in graph.routes()) == 36
