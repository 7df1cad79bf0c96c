import json

import pytest

from map_clustering_ros import MapError, cluster, read_map, write_map
from map_clustering_ros.core.graph.map_graph import Route
from map_clustering_ros.formats import read_assignment

CLEAN = (
    '{"landmarks": [[1, 0, 0], [2, 1.5, 0, 2], ["dock", 3, 0]],\n"routes": [[1, 2], [2, "dock"]]}'
)


def described(graph):
    return {landmark: graph.position(landmark) for landmark in graph}, list(graph.routes())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("[1,", '["1",').encode(),
        CLEAN.replace("[1, 2]", "[1.0, 2.0], [2, 1], [2, 2]").encode(),
        CLEAN.replace("[[1, 0, 0]", "[[1, 0, 0], [1, 0, 0]").encode(),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, content):
    (tmp_path / "site.JSON").write_bytes(content)
    positions = {1: (0, 0, 0), 2: (1.5, 0, 2), "dock": (3, 0, 0)}
    assert described(read_map(tmp_path / "site.JSON")) == (
        positions,
        [Route(1, 2), Route(2, "dock")],
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN[:-1], "line 2, column"),
        ("", "line 1, column 1"),
        ("[]", 'keys "landmarks" and "routes"'),
        ("[" * 100_000, "nested too deeply"),
        (CLEAN.replace("1.5", "NaN"), "landmark 2 needs finite"),
        (CLEAN.replace("1.5", '"1,5"'), "landmark 2 needs a position"),
        (CLEAN.replace("[1, 0, 0]", "[1, 0]"), r"landmarks\[0\] must be"),
        (CLEAN.replace('["dock", 3', "[null, 3"), r"landmarks\[2\]: a landmark id"),
        (CLEAN.replace('["dock", 3', "[1, 3"), "landmark 1 is listed twice"),
        (CLEAN.replace('"dock"]', "7]"), r"routes\[1\]: there is no landmark 7"),
        (CLEAN.replace("[1, 2]", "[1, 2, 3]"), r"routes\[0\]: options look like"),
        (CLEAN.replace("[1, 2]", '[1, 2, {"cost": -1}]'), "cost of 0 or more"),
        ('{"landmarks": [[0, 0, 0], [1, 1, 0]], "routes": [[0, 2]]}', "there is no landmark 2"),
        ('{"landmarks": [[0, 0, 0], [1, 1, 0]], "routes": [[-1, 0]]}', "there is no landmark -1"),
        ('{"landmarks": [[0, 0, 0], [1, 1, 0]], "routes": [[0, true]]}', "a landmark id must be"),
        ('{"landmarks": [[0, 0, 0], [1, "1", 0]], "routes": []}', "landmark 1 needs a position"),
        (CLEAN.replace("{", '{"version": 2, '), "version 2"),
    ],
)
def test_a_broken_file_is_named_with_the_place_and_the_cause(tmp_path, content, cause):
    (tmp_path / "site.json").write_text(content)
    with pytest.raises(MapError, match=f"site.json: .*{cause}"):
        read_map(tmp_path / "site.json")


def test_a_result_reads_back_as_its_map_and_its_assignment(tmp_path):
    path = tmp_path / "site.json"
    path.write_text(CLEAN.replace("[1, 2]", '[2, 1, {"one_way": true, "cost": 2.5}]'))
    result = cluster(read_map(path), cluster_size=2)
    write_map(result, path)
    assert described(read_map(path)) == described(result.graph)
    assert Route(2, 1, True, 2.5) in result.graph.routes()
    assert read_assignment(path, result.graph) == {k: str(v) for k, v in result.assignment.items()}
    assert json.loads(path.read_text())["fitness"]["total"] == result.fitness.total


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "site.json"
    path.write_text(CLEAN)
    graph = read_map(path)
    graph.add_landmark("1", (9, 9))
    with pytest.raises(MapError, match="would be one in a file"):
        write_map(cluster(graph), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == (CLEAN, [path])


def test_a_maps_own_keys_are_kept_and_only_a_result_is_written(tmp_path):
    path = tmp_path / "site.json"
    path.write_text(CLEAN.replace("{", '{"name": "Hall 2", '))
    with pytest.raises(MapError, match="not a MapGraph"):
        write_map(read_map(path), path)
    write_map(cluster(read_map(path)), path)
    assert json.loads(path.read_text())["name"] == "Hall 2"
