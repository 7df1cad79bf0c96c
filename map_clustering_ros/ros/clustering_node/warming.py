"""Loading or compiling the node's kernels on the helper, so that no arrival waits for one."""

import gc
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from map_clustering_ros.core.base.compiled import before_compilation
from map_clustering_ros.core.clusterer import MapClusterer, warm_up, warm_up_places, warm_up_search
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.formats.state_tables import SavedMap
from map_clustering_ros.live_map.marker_store import MarkerStore
from map_clustering_ros.live_map.reports import Scope
from map_clustering_ros.ros.clustering_node.input_markers import read_report
from map_clustering_ros.ros.clustering_node.marker_layout import LINE_LIST, SPHERE
from map_clustering_ros.ros.clustering_node.marker_writer import serialized
from map_clustering_ros.ros.runtime.memory import return_free_memory, reuse_large_blocks


def get_ready(settings: Settings, announce: Callable[[str], None]) -> None:
    """All that arrivals need under these settings."""

    def begin_compiling() -> None:
        before_compilation(lambda: None)
        announce("Compiling the search: some twenty seconds, once. Input is kept meanwhile.")
        # numba compiles on one core, so another process puts the rest into the cache meanwhile.
        code = f"from {__name__} import warm_up_input; warm_up_input()"
        quiet: dict[str, Any] = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        others.enter_context(subprocess.Popen([sys.executable, "-c", code], **quiet))

    before_compilation(begin_compiling)
    with ExitStack() as others:
        warm_up_search(settings)
    before_compilation(lambda: None)
    warm_up_input()
    gc.collect()
    gc.freeze()  # A full collection would else stall an arrival to look through all modules.
    return_free_memory()
    reuse_large_blocks()


def warm_up_node() -> None:
    """All that a node may come to use."""
    warm_up()
    warm_up_input()


def warm_up_input() -> None:
    warm_up_places()
    data = serialized([{"type": SPHERE}, {"type": LINE_LIST, "id": 1, "points": np.eye(2, 3)}])
    store = MarkerStore(MapClusterer(), SavedMap(), {}, 0.001, lambda _: None)
    store.apply(read_report(data, "", Scope(), "", lambda _: None)[0], lambda: None)
