"""What the tests of several formats share."""

import json

import numpy as np

from map_clustering_ros import Clustering, Fitness, Settings


def clustered(graph):
    """A result without a search: a landmark's cluster is half its slot."""
    cluster_by_slot = np.arange(len(graph.arrays.present)) // 2
    return Clustering(
        graph=graph,
        settings=Settings(),
        fitness=Fitness(*[0.5] * 6),
        cluster_by_slot=cluster_by_slot,
    )


def positions_of(graph):
    return {landmark: graph.position(landmark) for landmark in graph}


def arcs_of(graph):
    arcs = {(route.start, route.end): route.cost for route in graph.routes()}
    return arcs | {(r.end, r.start): r.cost for r in graph.routes() if not r.one_way}


def nav2_graph(path):
    """The properties of the nodes and of the edges, checked for what the route server needs."""
    features = json.loads(path.read_text())["features"]
    nodes, edges = (
        [each["properties"] for each in features if each["geometry"]["type"] in kinds]
        for kinds in (["Point"], ["LineString", "MultiLineString"])
    )
    numbers = {node["id"] for node in nodes}
    assert len(numbers) == len(nodes)
    assert all(type(each["id"]) is int and 0 <= each["id"] < 2**16 for each in nodes + edges)
    assert all({edge["startid"], edge["endid"]} <= numbers for edge in edges)
    assert all(edge["cost"] > 0 for edge in edges if edge.get("overridable") is False)
    return nodes, edges
