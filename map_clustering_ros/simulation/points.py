"""Generated point sets, on which the supervised clusterer is tested."""

import numpy as np

from map_clustering_ros.core.base.arrays import Array


def planted_groups(seed: int, dimensions: int = 2) -> tuple[Array, Array]:
    """Two to five separated Gaussian groups of unequal size and spread, and each point's group."""
    rng = np.random.default_rng(seed)
    spreads = rng.uniform(0.3, 1.5, rng.integers(2, 6))
    least_gaps = 4.5 * np.add.outer(spreads, spreads) * (1 - np.eye(len(spreads)))
    while True:
        centres = rng.uniform(0, 30, (len(spreads), dimensions))
        if (np.linalg.norm(centres[:, None] - centres, axis=2) >= least_gaps).all():
            break
    groups = np.repeat(np.arange(len(spreads)), rng.integers(8, 30, len(spreads)))
    noise = rng.normal(size=(len(groups), dimensions))
    return centres[groups] + spreads[groups, None] * noise, groups
