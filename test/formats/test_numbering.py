"""Numbering ids for the node's messages, and giving the originals back."""

import pytest

from map_clustering_ros import MapError, MapGraph
from map_clustering_ros.core.graph.map_graph import SourceFile
from map_clustering_ros.formats.numbering import numbered_for_messages

IDS = [7, "dock", -1, 2**31, 2**31 - 1, -(2**31), -(2**31) - 1, (1, 2), -3]


@pytest.fixture
def graph():
    graph = MapGraph()
    for x, landmark in enumerate(IDS):
        graph.add_landmark(landmark, (x, 0))
        graph.add_route(7, landmark, one_way=True, cost=x)
    graph.add_route(7, "not there yet")
    return graph


def test_ids_that_fit_stay_and_the_others_get_unused_negative_numbers(graph):
    numbers = [7, -2, -1, -4, 2**31 - 1, -(2**31), -5, -6, -3]
    expected = dict(zip(IDS, numbers, strict=True)) | {"not there yet": -7}
    assert numbered_for_messages(graph) == expected


def test_renaming_there_and_back_gives_the_same_map_and_source(graph):
    graph.source = SourceFile(".geojson", b"{}")
    numbers = numbered_for_messages(graph)
    there = graph.renamed(numbers)
    assert there.position(-2) == graph.position("dock")
    there.add_landmark(8, (9, 9))
    back = there.renamed({number: landmark for landmark, number in numbers.items()})
    assert list(graph) == IDS
    assert list(back) == [*IDS, 8]
    assert list(back.routes(waiting=True)) == list(graph.routes(waiting=True))
    assert back.source == SourceFile(".geojson", b"{}")


def test_renaming_never_merges_landmarks(graph):
    with pytest.raises(MapError, match="two landmarks would have the id 7"):
        graph.renamed({"dock": 7})
