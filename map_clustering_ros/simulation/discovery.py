"""Discovering a finished map landmark by landmark."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from map_clustering_ros.core.graph.map_graph import MapGraph, Route
from map_clustering_ros.core.graph.validation import LandmarkId, Position

if TYPE_CHECKING:
    from map_clustering_ros.core.clusterer import MapClusterer


class Arrival(NamedTuple):
    landmark: LandmarkId
    position: Position
    routes: list[Route]  # To landmarks that came earlier.


def arrivals(graph: MapGraph) -> list[Arrival]:
    """The landmarks in the map's own order."""
    steps = {landmark: Arrival(landmark, graph.position(landmark), []) for landmark in graph}
    for route in graph.routes():
        steps[max(route.start, route.end, key=graph.slots.__getitem__)].routes.append(route)
    return list(steps.values())


@dataclass
class Replay:
    """Feeds arrivals to a clusterer, and measures each step: the edits and their `update`."""

    live: "MapClusterer"
    seconds: list[float] = field(default_factory=list)
    reassigned: int = 0
    older_reassigned: int = 0  # Of those, landmarks from before the last `cluster_size` arrivals.
    _numbers: dict[LandmarkId, int] = field(default_factory=dict)

    def run(self, steps: list[Arrival]) -> Iterator[float]:
        """Yields the share that is done, after each step."""
        for done, (landmark, position, routes) in enumerate(steps, 1):
            start = time.perf_counter()
            self.live.add_landmark(landmark, position)
            for route in routes:
                self.live.add_route(*route)
            change = self.live.update()
            self.seconds.append(time.perf_counter() - start)
            self.reassigned += len(change.assignment) - 1
            self._numbers[landmark] = number = len(self.seconds)
            older = number - self.live.settings.cluster_size
            self.older_reassigned += sum(self._numbers.get(e, 0) < older for e in change.assignment)
            yield done / len(steps)

    @property
    def reassigned_per_arrival(self) -> float:
        return self.reassigned / max(len(self.seconds), 1)


def latency_summary(seconds: list[float]) -> str:
    median, high, longest = 1000 * np.percentile(seconds or [0], (50, 99, 100))
    return f"median {median:.2f} ms, 99th percentile {high:.2f} ms, longest {longest:.2f} ms"
