"""Markers as other programs send them."""

from visualization_msgs.msg import Marker

from map_clustering_ros.ros.discoveries import landmark_marker, point_of
from map_clustering_ros.ros.map_publisher.node import markers_of
from map_clustering_ros.simulation.discovery import arrivals


def changed(marker, **fields):
    for name, value in fields.items():
        setattr(marker, name, value)
    return marker


def clear(ns=""):
    return Marker(action=Marker.DELETEALL, ns=ns)


def line(*points, kind=Marker.LINE_LIST, **fields):
    marker = Marker(type=kind, points=[point_of((*point, 0)) for point in points], **fields)
    marker.header.frame_id = "map"
    return marker


def by_id(graph):
    return [marker for arrival in arrivals(graph) for marker in markers_of(arrival)]


def slam_snapshot(graph, poses=None, warp=lambda point: point, spheres=True):
    """The first `poses` of a graph as slam_toolbox draws them. Its ids have gaps."""
    positions = {pose: warp(graph.position(pose)) for pose in list(graph)[:poses]}
    edges = [route[:2] for route in graph.routes() if positions.keys() >= set(route[:2])]
    markers = [clear()]
    if spheres:
        markers += [
            changed(landmark_marker(2 * pose, at), ns="slam_toolbox")
            for pose, at in positions.items()
        ]
    points = (positions[end] for edge in edges for end in edge)
    return [*markers, line(*points, ns="slam_toolbox_edges"), line(ns="slam_toolbox_edges", id=1)]
