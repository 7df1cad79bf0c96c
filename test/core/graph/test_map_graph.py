import math

import numpy as np
import pytest

from map_clustering_ros import MapError, MapGraph
from map_clustering_ros.core.graph import map_graph as graph_module
from map_clustering_ros.core.graph.map_graph import Route
from map_clustering_ros.simulation.maps import mesh


def test_a_route_waits_for_its_ends_and_again_after_a_removal():
    graph = MapGraph()
    graph.add_route("dock", 2**80)
    graph.add_landmark("dock", (0, 0))
    assert (graph.route_count, graph.waiting_route_count, list(graph)) == (0, 1, ["dock"])
    graph.add_landmark(2**80, (1, 0, 2))
    assert list(graph.routes()) == [Route("dock", 2**80)]
    graph.remove_landmark("dock")
    assert (list(graph.routes()), graph.waiting_route_count) == ([], 1)
    graph.add_landmark("dock", (5, 5))
    assert graph.route_count == 1


def test_repeats_are_no_edits():
    graph = mesh(2, 1)
    graph.add_landmark(np.int64(0), np.zeros(2, np.float32))
    graph.add_route(1, 0)
    graph.add_route(1, 1)
    graph.remove_route(0, 7)
    graph.remove_landmark(7)
    assert not any(graph.take_edits())
    assert (len(graph), graph.route_count, graph.waiting_route_count) == (2, 1, 0)


def test_each_direction_is_opened_priced_and_closed_by_itself():
    graph = mesh(2, 1)
    graph.remove_route(0, 1, one_way=True)
    assert list(graph.routes()) == [Route(1, 0, True)]
    graph.add_route(0, 1, one_way=True, cost=3)
    assert list(graph.routes()) == [Route(0, 1, True, 3.0), Route(1, 0, True)]
    graph.add_route(1, 0, cost=0)
    assert list(graph.routes()) == [Route(0, 1, False, 0.0)]


def test_storage_is_reused_as_landmarks_come_and_go():
    graph = MapGraph()
    for landmark in range(5000):
        graph.add_landmark(landmark, (landmark, 0))
        graph.add_route(landmark, landmark - 1)
        graph.remove_route(landmark - 3, landmark - 4)
        graph.remove_landmark(landmark - 3)
        graph.take_edits()
    assert list(map(graph.position, sorted(graph))) == [(x, 0, 0) for x in (4997, 4998, 4999)]
    assert len(graph.ids) < 10
    assert len(graph.arrays.arc_end) == 128


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda graph: graph.add_landmark(0, (math.nan, 0)), "landmark 0 needs finite"),
        (lambda graph: graph.add_landmark(5, (0, 0, -math.inf)), "landmark 5 needs finite"),
        (lambda graph: graph.add_landmark(5, (1e200, 0)), "within 1e"),
        (lambda graph: graph.add_landmark(5, (1,)), "2 or 3 numbers"),
        (lambda graph: graph.add_landmark(5, "12"), "2 or 3 numbers"),
        (lambda graph: graph.add_landmark(5, None), "2 or 3 numbers"),
        (lambda graph: graph.add_landmark(1.5, (0, 0)), "integer or a string"),
        (lambda graph: graph.add_route(0, 5, 2.5), "one_way must be True or False"),
        (lambda graph: graph.add_route(0, None), "integer or a string"),
        (lambda graph: graph.add_route(0, 5, cost=-1), "cost of 0 or more"),
        (lambda graph: graph.add_route(0, 1, cost=math.nan), "cost of 0 or more"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(edit, cause):
    graph = mesh(2, 1)
    with pytest.raises(MapError, match=cause):
        edit(graph)
    assert (graph.ids, list(graph.routes(waiting=True))) == ([0, 1], [Route(0, 1)])
    assert graph.position(0) == (0, 0, 0)


def test_the_limits_refuse_only_what_is_beyond_them(monkeypatch):
    monkeypatch.setattr(graph_module, "MAX_LANDMARKS", 3)
    monkeypatch.setattr(graph_module, "MAX_WAITING_ROUTES", 1)
    graph = mesh(3, 1)
    graph.add_route(0, 8)
    with pytest.raises(MapError, match="full at 3 landmarks"):
        graph.add_landmark(8, (0, 0))
    with pytest.raises(MapError, match="1 routes already wait"):
        graph.add_route(0, 9)
    graph.add_landmark(0, (9, 9))
    graph.add_route(0, 2)
    assert (graph.route_count, graph.position(0)) == (3, (9, 9, 0))
