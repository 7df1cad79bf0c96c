"""A live map that is sent markers as bytes, without ROS or a process."""

from itertools import pairwise

import numpy as np

from map_clustering_ros.live_map.backlog import Backlog
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.messages import Message
from map_clustering_ros.live_map.reports import Scope
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros.clustering_node import marker_layout as layout
from map_clustering_ros.ros.clustering_node.input_markers import read_report
from map_clustering_ros.ros.clustering_node.marker_writer import serialized


def sphere(landmark, position, ns="poses"):
    at = {f"pose.position.{axis}": value for axis, value in zip("xyz", position, strict=False)}
    return {"ns": ns, "type": layout.SPHERE, "id": landmark, **at}


def route(start, end, one_way=False, ns="routes"):
    kind = layout.ARROW if one_way else layout.LINE_LIST
    return {"ns": ns, "type": kind, "text": f"{start} {end}"}


def lines(marker, points, ns="edges", kind=layout.LINE_LIST):
    points = np.array([(*point, 0)[:3] for point in points], float)
    return {"ns": ns, "type": kind, "id": marker, "points": points}


def gone(marker):
    return marker | {"action": layout.DELETE}


def clear(ns=""):
    return {"ns": ns, "action": layout.DELETEALL}


def trajectory(positions, ns="poses"):
    """As slam_toolbox draws it, without the DELETEALL."""
    ends = [end for pair in pairwise(positions) for end in pair]
    return [*(sphere(*each, ns) for each in enumerate(positions)), lines(0, ends, f"{ns}_edges")]


def arcs_of(graph):
    return {
        ends
        for start, end, one_way, _ in graph.routes()
        for ends in [(start, end), (end, start)][: 2 - one_way]
    }


def described(graph):
    return {landmark: graph.position(landmark) for landmark in graph}, arcs_of(graph)


class Robot:
    def __init__(self, path, **settings):
        self.path, self.settings, self.refusals, self.log = path, settings, [], []
        self.cluster_of, self.now = {}, 0.0
        self.start()

    def start(self, **settings):
        self.settings |= settings
        self.map = LiveMap(
            self.path, NodeSettings(**self.settings), self.log.append, self.refusals.append
        )
        self.map.start()
        self.map.open()
        self.backlog = Backlog(self.map, self._decode)
        self.backlog.extend(each._replace(received=self.now) for each in self.map.pending())
        return self.serve()

    def restart(self, **settings):
        self.map.close(self.backlog.remaining())
        return self.start(**settings)

    def _decode(self, message):
        scope = Scope(self.map.settings.namespaces, message.read_before or ())
        report, self.map.frame = read_report(
            message.data, message.topic, scope, self.map.frame, self.refusals.append
        )
        return report

    def queue(self, *markers, topic="landmarks"):
        self.backlog.extend([Message(topic, serialized(markers), self.now)])

    def send(self, *markers, topic="landmarks"):
        """Returns the landmarks of the updates."""
        self.queue(*markers, topic=topic)
        return self.serve(2.0)

    def serve(self, seconds=0.0):
        self.now += seconds
        while arrival := self.backlog.take(self.now):
            self.map.apply(*arrival)
        self.map.search()
        news = [
            row for update in self.map.commit() for row in update.news[["id", "cluster"]].tolist()
        ]
        self.cluster_of = {k: v for k, v in (self.cluster_of | dict(news)).items() if v >= 0}
        return news

    @property
    def graph(self):
        return self.map.live.graph

    def routes(self):
        """(start, end), with a third entry if one-way."""
        return {e[:3] if e.one_way else tuple(sorted(e[:2])) for e in self.graph.routes()}

    def archives(self):
        return sorted(self.path.parent.glob(f"{self.path.stem}.*.db"))
