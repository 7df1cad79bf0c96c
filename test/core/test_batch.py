import networkx as nx
import numpy as np
import pytest
from reference import assert_sound, members_of

from map_clustering_ros import MapClusterer, MapError, MapGraph, SettingsError, cluster, read_map
from map_clustering_ros.simulation.maps import mesh, town

MESH = {"cluster_size": 36, "radius_fraction": 0.4}


def test_the_classic_engine_reaches_the_papers_fitness_on_a_mesh():
    results = [cluster(mesh(18, 18), engine="classic", seed=seed, **MESH) for seed in range(5)]
    assert np.mean([result.fitness.total for result in results]) > 0.978
    history = results[0].history
    assert len(history) == 200
    assert np.diff(history).min() > -1e-9
    assert history[0] < history[-1] == pytest.approx(results[0].fitness.total)


@pytest.mark.parametrize("seed", range(5))
def test_the_memetic_engine_finds_the_nine_squares(seed):
    result = cluster(mesh(18, 18), seed=seed, **MESH)
    squares = members_of({index: (index % 18 // 6, index // 108) for index in range(324)})
    assert sorted(members_of(result.assignment).values()) == sorted(squares.values())
    assert (
        result.history[-1] == pytest.approx(result.fitness.total) == pytest.approx(0.988, abs=5e-4)
    )


def test_a_dense_district_inside_a_sparse_one_gets_clusters_of_its_own():
    sparse = {(4 * x, 4 * y) for x in range(12) for y in range(12)}
    sparse -= {(x, y) for x in (20, 24) for y in (20, 24)}
    dense = {(18.5 + x, 18.5 + y) for x in range(8) for y in range(8)}
    graph = nx.Graph()
    graph.add_nodes_from((point, {"pos": point}) for point in sorted(sparse | dense))
    for points, step in ((sparse, 4), (dense, 1)):
        steps = (((x, y), end) for x, y in sorted(points) for end in ((x + step, y), (x, y + step)))
        graph.add_edges_from(route for route in steps if route[1] in points)
    graph.add_edges_from([((16, 20), (18.5, 20.5)), ((28, 24), (25.5, 23.5))])
    graph.add_edges_from([((20, 16), (20.5, 18.5)), ((24, 28), (23.5, 25.5))])
    assignment = cluster(graph, cluster_size=34).assignment
    assert not {assignment[point] for point in dense} & {assignment[point] for point in sparse}


@pytest.mark.parametrize("size", [5, 20, 60, 200])
def test_cluster_size_sets_the_number_of_clusters(size):
    assert len(cluster(town(600), cluster_size=size).clusters.ids) == 600 // size


def test_a_tighter_radius_gives_more_clusters():
    counts = [len(cluster(town(400), max_radius=radius).clusters.ids) for radius in (400, 120, 70)]
    assert counts[0] < counts[1] < counts[2]


def test_an_airport_under_a_tight_radius_needs_few_clusters(shared):
    graph = read_map(shared / "maps/rmf_airport_terminal.json")
    results = [cluster(graph, max_radius=30, effort=each) for each in ("quick", "normal")]
    for result in (*results, MapClusterer(graph, max_radius=30).clustering()):
        assert_sound(result)
        assert len(result.clusters.ids) <= 20


def test_more_effort_gives_more_fitness():
    totals = [
        cluster(town(250), effort=each).fitness.total for each in ("quick", "normal", "thorough")
    ]
    assert totals[0] < totals[1] <= totals[2]


SHAPES = {
    "corridor": lambda: nx.path_graph(300),
    "tree": lambda: nx.balanced_tree(3, 5),
    "hub": lambda: nx.star_graph(700),
    "spokes": lambda: nx.Graph((0 if n % 9 == 1 else n - 1, n) for n in range(1, 700)),
    "clique": lambda: nx.complete_graph(70),
    "islands": lambda: nx.disjoint_union_all(nx.path_graph(n % 7 + 1) for n in range(80)),
    "no routes": lambda: nx.empty_graph(50),
    "one": lambda: nx.empty_graph(1),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("spread", [0, 10])
@pytest.mark.parametrize(
    "settings", [{}, {"max_radius": 4, "cluster_size": 8}, {"engine": "classic"}]
)
def test_awkward_shapes_keep_the_guarantees(shape, spread, settings):
    graph = SHAPES[shape]()
    points = np.random.default_rng(0).random((len(graph), 3)) * spread
    nx.set_node_attributes(graph, dict(zip(graph, points, strict=True)), "pos")
    assert_sound(
        cluster(graph, **({"effort": "quick"} if "engine" in settings else {}), **settings)
    )


@pytest.mark.parametrize(
    ("graph", "evenness"),
    [
        (nx.grid_2d_graph(90, 90), 0.95),
        (nx.path_graph(8000), 0.95),
        (nx.balanced_tree(2, 12), 0.8),
        (nx.star_graph(8000), 0),
    ],
)
def test_a_map_of_thousands_of_clusters_is_cut_soundly_by_way_of_strips(graph, evenness):
    graph = nx.Graph(graph)
    nx.set_node_attributes(graph, {n: n if type(n) is tuple else (n, 0) for n in graph}, "pos")
    result = cluster(graph, cluster_size=4, effort="quick")
    assert_sound(result)
    assert result.fitness.parallel_efficiency > evenness
    assert result.fitness.predictability > evenness


def test_an_empty_map_has_no_clusters():
    result = cluster(MapGraph())
    assert (result.assignment, len(result.to_networkx())) == ({}, 0)


def test_a_directed_graph_comes_back_with_its_directions_and_cheapest_costs():
    graph = nx.MultiDiGraph(
        [("a", "b", {"cost": 9}), ("a", "b", {"cost": 4}), ("b", "c"), ("c", "b")]
    )
    nx.set_node_attributes(graph, {"a": (0, 0), "b": (1, 0), "c": (2, 0, 1)}, "pos")
    back = cluster(graph).to_networkx()
    assert sorted(back.edges(data="cost")) == [("a", "b", 4), ("b", "c", None), ("c", "b", None)]
    assert back.nodes["c"] == {"pos": (2, 0, 1), "cluster": 0}


def test_a_node_without_a_position_is_named():
    with pytest.raises(MapError, match="node 0 has no 'pos'"):
        cluster(nx.path_graph(2))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cluster_size": 0}, "cluster_size must be a whole number from 1 to"),
        ({"cluster_size": 2.5}, "cluster_size must be a whole number"),
        ({"max_radius": float("nan")}, "max_radius must be a number"),
        ({"weights": [1, 1]}, "weights must be 5 numbers"),
        ({"weights": [1, 1, 1, 1, -1]}, "each of weights must be a number from 0"),
        ({"weights": [0] * 5}, "must not all be 0"),
        ({"engine": "fast"}, "engine must be one of memetic, classic"),
        ({"seed": True}, "seed must be a whole number"),
        ({"clustersize": 3}, "did you mean 'cluster_size'"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        cluster(mesh(2, 2), **settings)
