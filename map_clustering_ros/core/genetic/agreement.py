"""Comparing two clusterings, whatever numbers their clusters have."""

import numpy as np

from map_clustering_ros.core.base.arrays import Array


def adjusted_rand_index(one: Array, other: Array) -> float:
    """How far two labellings, numbered from 0 up, agree: 1 entirely, and 0 as by chance."""

    def pairs_within(labels: Array) -> int:
        sizes = np.unique(labels, return_counts=True)[1].astype(np.int64)
        return int(sizes @ (sizes - 1)) // 2

    in_one, in_other = pairs_within(one), pairs_within(other)
    in_both = pairs_within(one.astype(np.int64) << 32 | other)
    if in_both == in_one == in_other:
        return 1.0
    by_chance = in_one * in_other / (len(one) * (len(one) - 1) // 2)
    return (in_both - by_chance) / ((in_one + in_other) / 2 - by_chance)
