"""On-line clustering of robot maps into connected, compact clusters of even size and density."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from map_clustering_ros.core.base.dependencies import explained_imports

if TYPE_CHECKING:
    from map_clustering_ros.core.base.errors import InputError as InputError
    from map_clustering_ros.core.base.errors import MapError as MapError
    from map_clustering_ros.core.base.errors import NoPathError as NoPathError
    from map_clustering_ros.core.base.errors import SettingsError as SettingsError
    from map_clustering_ros.core.batch import cluster as cluster
    from map_clustering_ros.core.batch import score as score
    from map_clustering_ros.core.changes import Change as Change
    from map_clustering_ros.core.clusterer import MapClusterer as MapClusterer
    from map_clustering_ros.core.clusterer import warm_up as warm_up
    from map_clustering_ros.core.events import Event as Event
    from map_clustering_ros.core.genetic.supervised_clusterer import (
        SupervisedClusterer as SupervisedClusterer,
    )
    from map_clustering_ros.core.graph.map_graph import MapGraph as MapGraph
    from map_clustering_ros.core.planning.planner import Plan as Plan
    from map_clustering_ros.core.results import Clustering as Clustering
    from map_clustering_ros.core.results import Level as Level
    from map_clustering_ros.core.search.fitness import Fitness as Fitness
    from map_clustering_ros.core.settings import PLANNING_WEIGHTS as PLANNING_WEIGHTS
    from map_clustering_ros.core.settings import Settings as Settings
    from map_clustering_ros.formats import read_map as read_map
    from map_clustering_ros.formats import write_map as write_map

__version__ = "0.2.0"

# Each name loads on first use, so that `--help` and the ROS helpers do not wait for numba.
_MODULES = {
    "core.clusterer": ("MapClusterer", "warm_up"),
    "core.base.errors": ("InputError", "MapError", "NoPathError", "SettingsError"),
    "core.graph.map_graph": ("MapGraph",),
    "core.changes": ("Change",),
    "core.events": ("Event",),
    "core.results": ("Clustering", "Level"),
    "core.search.fitness": ("Fitness",),
    "core.planning.planner": ("Plan",),
    "core.settings": ("PLANNING_WEIGHTS", "Settings"),
    "core.genetic.supervised_clusterer": ("SupervisedClusterer",),
    "core.batch": ("cluster", "score"),
    "formats": ("read_map", "write_map"),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            # Python would report a dependency's AttributeError as "cannot import name".
            with explained_imports():
                return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
