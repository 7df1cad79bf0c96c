"""The fitness and the guarantees, written plainly and sharing no code with the package."""

import math
from collections import defaultdict
from dataclasses import astuple

import networkx as nx
import numpy as np
import pytest


def members_of(assignment):
    members = defaultdict(list)
    for landmark, cluster in assignment.items():
        members[cluster].append(landmark)
    return members


def distances_from_centre(graph, members):
    points = np.array([graph.nodes[landmark]["pos"] for landmark in members], float)
    points -= points[0]
    return np.linalg.norm(points - points.mean(axis=0), axis=1)


def plain_fitness(graph, assignment, settings):
    """The total and the five components, of a networkx graph whose nodes have `pos`."""
    graph, size = nx.Graph(graph), settings.cluster_size
    if not graph:
        return (1.0,) * 6
    position = dict(graph.nodes(data="pos"))
    diagonal = np.linalg.norm(np.ptp(list(position.values()), axis=0))
    reach = settings.max_radius or settings.radius_fraction * diagonal
    visibility = homogeneity = compactness = 0
    counted = []
    for members in members_of(assignment).values():
        share, distances = len(members) / len(graph), distances_from_centre(graph, members)
        radius, spread = distances.max(), math.sqrt(np.mean(distances**2))
        spacings = [
            np.mean([math.dist(position[one], position[other]) for other in graph[one]] or [0])
            for one in members
        ]
        spacing = np.mean(spacings)
        visibility += share * (1 if radius < 1e-6 else min(1, reach / radius) ** 4)
        homogeneity += share * (1 if spacing < 1e-6 else (1 + np.std(spacings) / spacing) ** -2)
        block = spacing * math.sqrt((len(members) - 1) / 6)
        compactness += share * (1 if spread < 1e-6 else min(1, block / spread))
        if len(members) >= size or nx.cut_size(graph, members):
            counted.append(len(members))
    efficiency = predictability = 1
    if counted:
        mean = np.mean(counted)
        efficiency = mean**2 / np.mean(np.square(counted)) * min(1, 2 * mean / size)
        predictability = min(mean, size) / max(mean, size)
    enclosure = np.mean([assignment[one] == assignment[other] for one, other in graph.edges] or [1])
    parts = visibility, efficiency, predictability, homogeneity, (compactness + enclosure) / 2
    return np.average(parts, weights=settings.weights), *parts


def assert_guarantees(graph, assignment, max_radius=0):
    assert assignment.keys() == set(graph)
    undirected = nx.Graph(graph)
    for cluster, members in members_of(assignment).items():
        assert isinstance(cluster, int)
        assert cluster >= 0
        assert nx.is_connected(undirected.subgraph(members))
        if max_radius:
            assert distances_from_centre(graph, members).max() <= max_radius + 1e-8


def assert_sound(result):
    """The guarantees hold, and the fitness is what a recomputation gives."""
    graph = result.to_networkx()
    assert_guarantees(graph, result.assignment, result.settings.max_radius)
    expected = plain_fitness(graph, result.assignment, result.settings)
    assert astuple(result.fitness) == pytest.approx(expected, abs=1e-6)
