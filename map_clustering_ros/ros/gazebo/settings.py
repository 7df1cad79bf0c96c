"""The parameters of `tour_driver`."""

from dataclasses import dataclass

from map_clustering_ros.core.settings import Declared, setting


@dataclass(frozen=True)
class TourSettings(Declared):
    world: str = setting("", "The floor plan's file.", fixed=True)
    speed: float = setting(1.0, "Metres a second on a straight.", low=0.05, high=1.5)
    enabled: bool = setting(True, "While false, cmd_vel is left to other nodes.")
