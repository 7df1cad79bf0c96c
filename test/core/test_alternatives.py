from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from reference import assert_sound

from map_clustering_ros import MapGraph, SettingsError, cluster
from map_clustering_ros.cli import main
from map_clustering_ros.core.genetic.agreement import adjusted_rand_index
from map_clustering_ros.formats import read_assignment, write_map
from map_clustering_ros.simulation.maps import mesh, town

HALVES = np.arange(144) // 72, np.arange(144) % 12 // 6


def halving_of(labels):
    return [adjusted_rand_index(np.array(labels), each) == 1 for each in HALVES]


def test_a_mesh_is_halved_across_and_down():
    def finds_both(seed):
        found = cluster(mesh(12, 12), cluster_size=72, alternatives=2, seed=seed).alternatives
        halvings = sorted(halving_of(each.layout.cluster_ids) for each in found)
        return halvings == [[False, True], [True, False]] and found[1].distance == 24

    assert sum(map(finds_both, range(10))) >= 9


@pytest.mark.parametrize(
    ("graph", "settings"),
    [
        (town(200), {}),
        (town(200), {"engine": "classic"}),
        (town(200), {"niching": "supervised", "max_radius": 150}),
        (town(1500), {"effort": "quick"}),
        (town(1500), {}),
        (mesh(1500, 1), {}),  # Every run divides a corridor alike.
    ],
)
def test_alternatives_are_sound_good_different_and_best_first(graph, settings):
    result = cluster(graph, alternatives=3, **settings)
    totals = [each.fitness.total for each in result.alternatives]
    assert len(totals) == 3
    assert totals == sorted(totals, reverse=True)
    assert totals[0] >= cluster(graph, **settings).fitness.total
    assert totals[-1] >= totals[0] - 0.02
    assert result.assignment == result.alternatives[0].assignment
    for one, other in combinations(result.alternatives, 2):
        assert adjusted_rand_index(one.layout.cluster_ids, other.layout.cluster_ids) < 0.8
    for each in result.alternatives:
        assert_sound(each)
        assert each.settings == result.settings
        assert each.distance == (each.layout.is_cut() != result.layout.is_cut()).sum()


def test_the_same_seed_gives_the_same_alternatives():
    one, other = (cluster(town(200), alternatives=3, seed=5).alternatives for _ in range(2))
    assert [each.assignment for each in one] == [each.assignment for each in other]


def test_none_are_listed_unless_asked_for_and_one_is_the_plain_result():
    plain, (only,) = cluster(town(100)), cluster(town(100), alternatives=1).alternatives
    assert (plain.alternatives, plain.assignment) == ((), only.assignment)


def scattered():
    graph = nx.empty_graph(5)
    nx.set_node_attributes(graph, {node: (node, 0) for node in graph}, "pos")
    return graph


@pytest.mark.parametrize("graph", [MapGraph(), mesh(1, 1), mesh(3, 3), scattered()])
def test_a_map_with_one_good_clustering_has_one_alternative(graph):
    assert len(cluster(graph, alternatives=4).alternatives) == 1


def test_a_map_that_lost_landmarks_has_alternatives():
    graph = town(200)
    for landmark in range(0, 200, 40):
        graph.remove_landmark(landmark)
    found = cluster(graph, alternatives=2).alternatives
    assert [len(each.assignment) for each in found] == [195, 195]
    assert_sound(found[1])


@pytest.mark.parametrize("count", [-1, 2.5, "3", True, 51])
def test_a_bad_count_is_named(count):
    with pytest.raises(SettingsError, match="alternatives must be a whole number from 0 to 50"):
        cluster(mesh(2, 2), alternatives=count)


def test_the_command_prints_draws_and_picks_alternatives(tmp_path, capsys):
    from matplotlib.image import imread

    graph, site, picture = mesh(12, 12), tmp_path / "site.json", tmp_path / "both.png"
    write_map(cluster(graph), site)
    command = ["cluster", str(site), "--cluster-size", "72", "--alternatives", "2"]
    halvings = []
    for pick in "12":
        out = tmp_path / f"{pick}.json"
        assert main([*command, "--pick", pick, "-o", str(out), "--plot", str(picture)]) == 0
        assignment = read_assignment(out, graph)
        halvings.append(halving_of([int(assignment[landmark]) for landmark in graph]))
    assert sorted(halvings) == [[False, True], [True, False]]
    assert "2 clusters, 24 routes from the best" in capsys.readouterr().out
    height, width, _ = imread(picture).shape
    assert width > 1.5 * height
    assert main([*command, "--pick", "3"]) == 2
    assert "--pick must be" in capsys.readouterr().err
