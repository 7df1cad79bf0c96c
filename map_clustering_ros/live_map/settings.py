"""The clustering node's parameters: the clusterer's settings, and these."""

from dataclasses import dataclass
from typing import Any

from map_clustering_ros.core.settings import Settings, setting

# The classic engine searches the whole map for each arrival, which at this size takes a second.
MAX_CLASSIC_LANDMARKS = 5000


@dataclass(frozen=True)
class NodeSettings(Settings):
    state_file: str = setting(
        "", "The file to record to and resume from. Empty: a new one under ROS's home.", fixed=True
    )
    run_name: str = setting(
        "", "Names that new file, so that a respawned node finds it. Empty: the time.", fixed=True
    )
    map_file: str = setting("", "A map to start from, if the state file is new.", fixed=True)
    export_file: str = setting("", "The file that ~/export writes, by its extension.")
    map_frame: str = setting("", "The frame of the map. Empty: the first marker's.", fixed=True)
    namespaces: tuple[str, ...] = setting((), "The marker namespaces to read. Empty: all.")
    snap_distance: float = setting(
        0.001, "Metres within which a line's point means a landmark.", high=1000, fixed=True
    )
    publish_rate: float = setting(
        2.0, "Most full clouds and pictures a second.", low=0.001, high=1000
    )
    autostart: bool = setting(True, "Configure and activate without being asked.", fixed=True)

    def for_clusterer(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Settings.rules()}
