"""Calling inner kernels from Python, which the package itself never does."""

from functools import cache

import numba
import numpy as np

from map_clustering_ros import Settings
from map_clustering_ros.core.graph.networkx import own_map
from map_clustering_ros.core.search.solution import new_solution
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.search.window import open_window


@cache
def callable_(kernel):
    return numba.njit(kernel.py_func, error_model="numpy")


def whole_window(graph, **settings):
    """A window over a whole map, with the landmarks in their order, and a solution."""
    state = State(own_map(graph), Settings(**settings))
    slots = state.graph.present_slots()
    state.impose(slots, np.zeros(len(slots), np.int64))
    return callable_(open_window)(*state.arrays, slots), callable_(new_solution)(len(slots))
