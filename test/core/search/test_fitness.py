import json
from dataclasses import asdict, astuple

import networkx as nx
import numpy as np
import pytest
from reference import plain_fitness

from map_clustering_ros import MapError, MapGraph, Settings, score
from map_clustering_ros.simulation.maps import mesh


def test_a_case_worked_by_hand():
    # Two 2 x 2 squares: all is ideal, but that 2 of the 10 routes are cut.
    fitness = score(mesh(4, 2), dict(enumerate("aabbaabb")), cluster_size=4)
    assert astuple(fitness) == pytest.approx((0.98, 1, 1, 1, 1, 0.9))


def test_the_reference_cases(shared):
    for case in json.loads((shared / "fitness_cases.json").read_text()):
        graph = MapGraph()
        for landmark, *position in case["map"]["landmarks"]:
            graph.add_landmark(landmark, position)
        for route in case["map"]["routes"]:
            graph.add_route(*route)
        fitness = score(graph, dict(zip(graph, case["clusters"], strict=True)), **case["settings"])
        assert asdict(fitness) == pytest.approx(case["expected"], abs=1e-6), case["name"]


@pytest.mark.parametrize("seed", range(20))
def test_any_assignment_anywhere_scores_as_the_formulas_say(seed):
    rng = np.random.default_rng(seed)
    graph = nx.random_geometric_graph(60, 0.2, dim=int(rng.integers(2, 4)), seed=seed)
    for node in graph.nodes.values():
        node["pos"] = np.array(node["pos"]) * 20 + rng.choice([4.5e6]) * (seed % 2)
    assignment = dict(enumerate(rng.integers(0, rng.integers(1, 60), 60).tolist()))
    settings = Settings(int(rng.integers(1, 30)), rng.choice([0, 5]), 0.3, tuple(rng.random(5)))
    expected = plain_fitness(graph, assignment, settings)
    assert astuple(score(graph, assignment, **asdict(settings))) == pytest.approx(
        expected, abs=1e-7
    )


def test_an_empty_map_scores_one():
    assert score(MapGraph(), {}).total == pytest.approx(1)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ({0: 0}, "landmark 1 no cluster"),
        ({0: 0, 1: 0, 9: 0}, "landmark 9, which"),
        ([0, 0], "list"),
        ({0: 0, 1: float("nan")}, "None or NaN"),
    ],
)
def test_an_assignment_must_match_its_map(assignment, cause):
    with pytest.raises(MapError, match=cause):
        score(mesh(2, 1), assignment)


def test_ids_that_a_file_made_text_are_found():
    assert score(mesh(2, 1), {"0": 5, "1": 5}) == score(mesh(2, 1), {0: 5, 1: 5})
