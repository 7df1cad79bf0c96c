"""Files that release 0.1.0 wrote of one small map: its state file, and an export of that."""

import json
import shutil
from pathlib import Path

import pytest

from map_clustering_ros import read_map, score
from map_clustering_ros.formats import read_assignment

RELEASED = Path(__file__).with_name("released")
RESULT = json.loads((RELEASED / "result_v1.json").read_text())


def arcs_of(routes):
    return {
        (*ends, cost)
        for start, end, one_way, cost in routes
        for ends in [(start, end), (end, start)][: 2 - one_way]
    }


def assert_is_the_released_map(graph):
    assert {each: graph.position(each) for each in graph} == {
        landmark: tuple(position) for landmark, *position in RESULT["landmarks"]
    }
    routes = [(start, end, dict(*options)) for start, end, *options in RESULT["routes"]]
    assert arcs_of(graph.routes()) == arcs_of(
        (start, end, options.get("one_way", False), options.get("cost"))
        for start, end, options in routes
    )


@pytest.mark.parametrize("name", ["state_v1.db", "result_v1.json"])
def test_a_released_file_opens_whole(name, tmp_path):
    path = shutil.copy(RELEASED / name, tmp_path)
    graph = read_map(path)
    assert_is_the_released_map(graph)
    assignment = read_assignment(path, graph)
    assert {str(k): int(v) for k, v in assignment.items()} == RESULT["assignment"]
    assert score(graph, assignment, cluster_size=4).total == pytest.approx(
        RESULT["fitness"]["total"]
    )
    assert json.loads(graph.source.content) == {"site": "depot"}
