import networkx as nx
import numpy as np
import pytest
from reference import assert_guarantees, distances_from_centre, members_of

from map_clustering_ros import MapClusterer, cluster
from map_clustering_ros.simulation.discovery import Replay, arrivals
from map_clustering_ros.simulation.maps import mesh, town


def assert_nested(result):
    graph = result.to_networkx()
    assert result.levels[0].assignment == result.assignment
    assert result.levels[-1].parents == {}
    for level, above in zip(result.levels, result.levels[1:], strict=False):
        assert above.assignment == {k: level.parents[v] for k, v in level.assignment.items()}
        assert_guarantees(graph, above.assignment)
        members = members_of(above.assignment)
        assert above.clusters.sizes.tolist() == [len(members[each]) for each in sorted(members)]
        radii = [distances_from_centre(graph, members[each]).max() for each in sorted(members)]
        assert above.clusters.radii == pytest.approx(radii)


def test_levels_go_up_until_one_is_small():
    result = cluster(town(1080), cluster_size=6)
    assert [len(level.clusters.ids) for level in result.levels] == [180, 30, 5]
    assert_nested(result)
    assert len(cluster(town(200)).levels) == 1


def test_max_radius_binds_the_lowest_level_only():
    lowest, second, *_ = cluster(mesh(30, 30), cluster_size=9, max_radius=1.5).levels
    assert lowest.clusters.radii.max() <= 1.5 < second.clusters.radii.min()


def test_islands_make_no_levels():
    graph = nx.empty_graph(500)
    nx.set_node_attributes(graph, {node: (node, 0) for node in graph}, "pos")
    assert len(cluster(graph, cluster_size=5).levels) == 1


def test_levels_follow_arrivals_and_removals_with_stable_ids():
    steps, replay = arrivals(town(900)), Replay(MapClusterer(cluster_size=5))
    before, retired, kept = [], set(), []
    for step in range(120):
        list(replay.run(steps[10 * step : 10 * step + 10]))
        for landmark in range(29 * (step - 90), 29 * (step - 89)):
            replay.live.remove_landmark(landmark)
        result = replay.live.clustering()
        assert_nested(result)
        now = [level.assignment for level in result.levels]
        ids, old_ids = (
            {(n, c) for n, each in enumerate(s) for c in each.values()} for s in (now, before)
        )
        assert not ids & retired
        retired |= old_ids - ids
        if 40 < step < 90:
            kept.append(np.mean([now[1][each] == before[1][each] for each in before[1]]))
        before = now
    assert np.mean(kept) > 0.95
    assert len(before) < 3


def test_an_unchanged_map_keeps_its_levels():
    live = MapClusterer(town(800), cluster_size=8)
    first, second = ([level.parents for level in live.clustering().levels] for _ in range(2))
    assert first == second
    assert len(first) == 3
