"""The published picture, held to rviz2's rules and played into a model of its display."""

import math

import networkx as nx
import numpy as np
import pytest
import yaml
from drawing import by_id, clear
from harness import ROOT
from rclpy.serialization import deserialize_message
from shapely.geometry import LineString, Point, Polygon
from shapely.ops import polygonize, unary_union
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros import MapGraph, cluster
from map_clustering_ros.live_map.replica import Snapshot
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.plotting.outlines import Outlines
from map_clustering_ros.ros.clustering_node import painter as markers
from map_clustering_ros.ros.clustering_node.marker_writer import serialized
from map_clustering_ros.ros.clustering_node.picture import whole
from map_clustering_ros.ros.discoveries import landmark_marker, removal, route_marker
from map_clustering_ros.ros.qos import LATCHED
from map_clustering_ros.simulation.maps import mesh, town


def xyz(point):
    return point.x, point.y, point.z


def show(arrays):
    """What is on the display after these arrays, by namespace."""
    display = {}
    for array in arrays:
        assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
        for marker in array.markers:
            if marker.action == Marker.DELETEALL:
                display.clear()
                continue
            if marker.action == Marker.DELETE:
                del display[marker.ns, marker.id]
                continue
            assert marker.action == Marker.ADD
            assert marker.header.frame_id
            assert np.isfinite(
                [xyz(point) for point in (marker.pose.position, *marker.points)]
            ).all()
            used = {
                Marker.LINE_LIST: (1, 0, 0),
                Marker.POINTS: (1, 1, 0),
                Marker.TEXT_VIEW_FACING: (0, 0, 1),
            }
            assert tuple(np.sign(xyz(marker.scale))) == used.get(marker.type, (1, 1, 1))
            assert marker.text if marker.type == Marker.TEXT_VIEW_FACING else marker.points
            assert marker.type != Marker.LINE_LIST or len(marker.points) % 2 == 0
            assert marker.type != Marker.TRIANGLE_LIST or len(marker.points) % 3 == 0
            assert len(marker.colors) in (0, len(marker.points))
            assert all(colour.a > 0 for colour in (marker.color, *marker.colors))
            display[marker.ns, marker.id] = marker
    layers = {}
    for (namespace, _), marker in display.items():
        layers.setdefault(namespace, []).append(marker)
    return layers


def painted(result, current=None):
    colours = Colours()
    colours.follow(result.layout)
    parents = tuple(level.parents for level in result.levels[:-1])
    snapshot = Snapshot(
        1, "map", np.array(list(result.graph)), result.layout, result.clusters, parents
    )
    data = serialized(whole(markers.Painter(colours).paint(snapshot, current)))
    return show([deserialize_message(data, MarkerArray)])


def points_in(layers):
    return {
        ns: sorted(xyz(p) for marker in own for p in marker.points) for ns, own in layers.items()
    }


@pytest.mark.parametrize(("topic", "qos"), [("markers", LATCHED), ("marker_updates", 10)])
def test_nothing_stale_remains_after_clusters_merge_vanish_or_are_reset(stage, client, topic, qos):
    client.start(cluster_size=10).settle(*by_id(mesh(10, 6)))
    arrays = stage.listen(MarkerArray, f"map_clustering/{topic}", qos)

    def is_current():
        layers = show(arrays[-3:] if topic == "markers" else arrays)
        drawn = {xyz(point) for marker in layers.get("landmarks", ()) for point in marker.points}
        labels = {int(label.text) for label in layers.get("labels", ())}
        known = set(client.assignments.position_of.values()), set(client.cluster_of.values())
        return arrays and (drawn, labels) == known

    stage.until(is_current)
    assert show(arrays).keys() >= {"landmarks", "routes", "cut_routes", "outlines", "labels"}
    client.set("cluster_size", 60)
    client.settle()
    stage.until(is_current)
    assert "cut_routes" not in show(arrays)
    client.settle(*(removal(landmark_marker(each, (0, 0))) for each in range(25)))
    stage.until(is_current)
    client.trigger("reset")
    stage.until(lambda: not client.cluster_of and is_current())
    assert show(arrays) == {}


def test_rviz_gets_what_changed_and_a_late_one_gets_everything(stage, client):
    client.start(cluster_size=10).settle(*by_id(mesh(40, 10)))
    early = stage.listen(MarkerArray, "map_clustering/marker_updates", 10)
    stage.until(lambda: early)
    stage.spin(1)
    first = len(early)
    client.send([landmark_marker(400, (0, -1)), route_marker(0, 400)])
    stage.until(lambda: (0, -1, 0) in points_in(show(early))["landmarks"])
    sizes = [sum(len(marker.points) for marker in array.markers) for array in early]
    assert sum(sizes[first:]) < sizes[0] / 3

    late = stage.listen(MarkerArray, "map_clustering/marker_updates", 10)
    pictures = stage.listen(MarkerArray, "map_clustering/markers", LATCHED)
    stage.until(lambda: late and pictures)
    assert late[0].markers[0].action == Marker.DELETEALL
    assert points_in(show(early)) == points_in(show(late)) == points_in(show(pictures[-1:]))


def test_an_outline_is_drawn_again_without_the_landmark_at_the_origin():
    graph, outlines = mesh(5, 1), Outlines()
    outlines.follow(cluster(graph).layout)
    graph.remove_landmark(0)
    ((ring,),) = outlines.follow(cluster(graph).layout).values()
    assert ring[:, 0].min() > 0.5


def test_a_late_subscriber_never_gets_an_old_picture_first(stage, client):
    client.start().settle(*by_id(mesh(3, 3)))
    first = []
    early = stage.node.create_subscription(
        MarkerArray, "map_clustering/markers", first.append, LATCHED
    )
    stage.until(lambda: first)
    stage.node.destroy_subscription(early)
    client.settle(clear(), *by_id(mesh(2, 2)))
    stage.spin(0.7)
    late = stage.listen(MarkerArray, "map_clustering/markers", LATCHED)
    stage.until(lambda: late)
    assert len(show(late[:1])["landmarks"][0].points) == 4


def test_the_picture_holds_the_map_and_neighbours_differ_in_colour():
    result = cluster(town(900))
    layers, layout = painted(result, current=3), result.layout
    (landmarks,), (cut,), (inside,) = layers["landmarks"], layers["cut_routes"], layers["routes"]
    assert np.array_equal([xyz(point) for point in landmarks.points], layout.positions)
    assert (len(cut.points), len(inside.points)) == (
        2 * layout.is_cut().sum(),
        2 * (~layout.is_cut()).sum(),
    )
    colours = np.array([(colour.r, colour.g, colour.b) for colour in landmarks.colors])
    differs = (colours[layout.routes[:, 0]] != colours[layout.routes[:, 1]]).any(axis=1)
    assert (differs == layout.is_cut()).all()
    assert layers["current_cluster"][0].scale.x > 2 * layers["outlines"][0].scale.x


def test_colours_stay_as_the_map_grows():
    result, colours = cluster(town(1500)), Colours()
    older = result.clusters.ids[:30]
    colours.follow(result.layout.only(older))
    before = colours.rgb(older)
    colours.follow(result.layout)
    assert (colours.rgb(older) == before).all()


def test_an_outline_follows_a_bent_corridor_on_its_own_floor():
    graph = MapGraph()
    for step in range(19):
        graph.add_landmark(step, (min(step, 9), max(step - 9, 0), 3))
        graph.add_route(step, max(step - 1, 0))
    points = [xyz(point) for point in painted(cluster(graph))["outlines"][0].points]
    area = unary_union(
        list(polygonize(map(LineString, zip(points[::2], points[1::2], strict=True))))
    )
    assert all(area.contains(Point(graph.position(step))) for step in graph)
    assert not area.contains(Point(7, 2))
    assert {z for _, _, z in points} == {3}
    corners = np.reshape(
        [xyz(point) for point in painted(cluster(graph))["areas"][0].points], (-1, 3, 3)
    )
    assert sum(Polygon(triangle).area for triangle in corners) == pytest.approx(area.area, rel=0.05)


@pytest.mark.parametrize("spacing", [0, 0.01, 500])
def test_sizes_follow_the_map(spacing):
    size = painted(cluster(mesh(6, 6, spacing)))["landmarks"][0].scale.x
    assert math.isclose(size, 0.3 * (spacing or 1))


def test_a_large_map_is_drawn_in_detail_only_around_the_robot(monkeypatch):
    monkeypatch.setattr(markers, "MAX_DETAILED_LANDMARKS", 600)
    result = cluster(mesh(80, 80), effort="quick")
    layers = painted(result, current=result.assignment[0])
    assert len(layers["labels"]) == markers.MAX_LABELS
    assert len(layers["landmarks"][0].points) == 6400
    assert max(point.x for point in layers["routes"][0].points) < 40


def test_the_rviz_layout_subscribes_as_the_node_publishes():
    layout = yaml.safe_load((ROOT / "config/map_clustering.rviz").read_text())
    displays = {
        each["Topic"]["Value"]: each for each in layout["Visualization Manager"]["Displays"]
    }
    picture = displays.pop("map_clustering/marker_updates")
    assert (picture["Enabled"], picture["Topic"]["Durability Policy"]) == (True, "Volatile")
    assert {each["Topic"]["Durability Policy"] for each in displays.values()} == {"Transient Local"}


@pytest.mark.parametrize("graph", [nx.star_graph(300), nx.complete_graph(40)], ids=["hub", "dense"])
def test_an_outline_holds_all_members_of_a_hub_or_a_dense_cluster(graph):
    points = np.random.default_rng(0).normal(size=(len(graph), 2))
    nx.set_node_attributes(graph, dict(zip(graph, points, strict=True)), "pos")
    ((ring,),) = Outlines().follow(cluster(graph, cluster_size=400).layout).values()
    assert all(Polygon(ring).contains(Point(point)) for point in points)
