"""The parameters of `map_publisher`."""

from dataclasses import dataclass

from map_clustering_ros.core.settings import Declared, setting


@dataclass(frozen=True)
class PublisherSettings(Declared):
    map_file: str = setting("", "The map to play. Empty: a generated town.", fixed=True)
    rate: float = setting(50.0, "Landmarks a second.", low=0.001, high=1e6, fixed=True)
    map_frame: str = setting("map", "The frame of the markers.", fixed=True)
