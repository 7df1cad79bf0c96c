"""Replay pose graphs with and without places: overlap, a parked robot, and thinning."""

import numpy as np
from online import replayed
from peers import Case, Target, parser_of, pose_graphs, print_header, print_row, print_targets
from scipy.spatial import cKDTree

from map_clustering_ros import MapClusterer, MapGraph, cluster

RADIUS, NEAR = 0.3, 0.25
MOST_OVERLAP = {"intel": 3, "manhattan3500": 3, "parking_garage": 8, "dense_3d": 8}


def dense_3d(poses: int = 6000) -> MapGraph:
    """A drone's flight round one hall, with a pose every 10 cm."""
    rng = np.random.default_rng(0)
    turns = np.arange(poses)[:, None] * np.array([0.0125, 0.0125, 0.0031]) + (0, np.pi / 2, 0)
    drift = rng.normal(0, 0.004, (poses, 3)).cumsum(axis=0)
    positions = np.sin(turns) * (8, 8, 0.4) + drift
    closures = cKDTree(positions).query_pairs(0.2, output_type="ndarray")[::5]
    steps = np.column_stack((np.arange(poses - 1), np.arange(1, poses)))
    return MapGraph.from_arrays(range(poses), positions, np.concatenate((steps, closures)))


def overlap(live: MapClusterer) -> float:
    """The percentage of near pairs of poses that lie in different clusters."""
    layout = live.layout()
    pairs = layout.cluster_ids[cKDTree(layout.positions).query_pairs(NEAR, output_type="ndarray")]
    return float(100 * np.mean(pairs[:, 0] != pairs[:, 1])) if len(pairs) else 0.0


def clusters_of_parking(live: MapClusterer, poses: int = 3000) -> int:
    rng, last, before = np.random.default_rng(0), list(live.graph)[-1], live.state.cluster_count
    spot = live.graph.position(last)
    for pose in range(10**6, 10**6 + poses):
        live.add_landmark(pose, spot + rng.normal(0, 0.02, 3) * (1, 1, 0))
        live.add_route(last, last := pose)
        live.update()
    return live.state.cluster_count - before


def loss_by_thinning(graph: MapGraph, radius: float, step: int = 2) -> float:
    """Remove every second pose at once, bridging its neighbours, and compare with a fresh run."""
    live, poses = replayed(graph, place_radius=radius).live, list(graph)
    for before, pose, after in zip(poses[::step], poses[1::step], poses[2::step], strict=False):
        live.remove_landmark(pose)
        live.add_route(before, after)
    return cluster(live.graph, place_radius=radius).fitness.total - live.fitness().total


def main() -> None:
    options, targets = parser_of(__doc__).parse_args(), list[Target]()
    columns = "Overlap % without", "with", "Clusters by parking", "Loss by thinning at 0", 0.3, 1
    print_header("Places", "Map", *map(str, columns))
    names = "intel", "manhattan3500", "parking_garage", "kitti_00", "city10000"
    for case in (*pose_graphs(options, *names), Case("dense_3d", dense_3d())):
        without, live = replayed(case.graph).live, replayed(case.graph, place_radius=RADIUS).live
        shares, parked = (overlap(without), overlap(live)), clusters_of_parking(live)
        losses = [loss_by_thinning(case.graph, radius) for radius in (0, RADIUS, 1)]
        print_row(case.name, *(f"{s:.1f}" for s in shares), parked, *(f"{x:.4f}" for x in losses))
        if case.name in MOST_OVERLAP:
            targets.append((f"{case.name}: overlap, %", shares[1], MOST_OVERLAP[case.name], False))
        targets.append((f"{case.name}: clusters by parking", parked, 0, False))
        targets.append((f"{case.name}: loss by thinning, x 100", 100 * max(losses), 1, False))
    print_targets("Place targets", targets)


if __name__ == "__main__":
    main()
