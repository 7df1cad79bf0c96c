"""The places and routes that the recorder knows, kept in step with the clustering node's map."""

from dataclasses import dataclass, field

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.extraction.geometry import as_position
from map_clustering_ros.extraction.grid import Grid
from map_clustering_ros.extraction.place_ids import PlaceIds


@dataclass
class News:
    """What has not been published yet."""

    places: dict[int, Position] = field(default_factory=dict)
    routes: list[tuple[int, int]] = field(default_factory=list)


class RecordedPlaces:
    def __init__(self, ids: PlaceIds, reach: float) -> None:
        self.position_of: dict[int, Position] = {}
        self.neighbours: dict[int, set[int]] = {}
        self._ids = ids
        self._grid: Grid[int] = Grid(reach)
        self._news = News()
        self.unconfirmed: set[int] = set()  # Published, and in no map that came back yet.
        self._map_ids, self._map_positions = np.empty(0, int), np.empty((0, 3))

    def near(self, position: Position, radius: float) -> list[int]:
        """Nearest first."""
        spots = sorted(each for each in self._grid.near(position) if each[0] <= radius)
        return [place for _, spot in spots for place in self._grid.spots[spot]]

    def add(self, position: Position) -> int:
        place = self._ids.take(self.position_of)
        self._put(place, position)
        self.unconfirmed.add(place)
        self._news.places[place] = position
        return place

    def join(self, first: int, second: int) -> None:
        if second not in self.neighbours[first]:
            self.neighbours[first].add(second)
            self.neighbours[second].add(first)
            self._news.routes.append((first, second))

    def are_linked(self, first: int, second: int, radius: float) -> bool:
        """Whether routes lead from one to the other without leaving that radius of the first."""
        left, reached = set(self.near(self.position_of[first], radius)), {first}
        while reached and second not in reached:
            left -= reached
            reached = left & set().union(*(self.neighbours[place] for place in reached))
        return bool(reached)

    def take_news(self) -> News:
        news, self._news = self._news, News()
        return news

    def follow_map(self, ids: Array, positions: Array) -> None:
        """Learn the landmarks of a whole map, and forget those that have left it.

        The map lags behind, so a place that it has never held is not missing from it.
        """
        removed = np.setdiff1d(self._map_ids, ids).tolist()
        for place in removed:
            self._forget(place)
        _, rows, old_rows = np.intersect1d(ids, self._map_ids, return_indices=True)
        has_changed = np.ones(len(ids), bool)
        has_changed[rows] = (positions[rows] != self._map_positions[old_rows]).any(axis=1)
        for place, position in zip(ids[has_changed].tolist(), positions[has_changed], strict=True):
            self._learn(place, position)
        self._map_ids, self._map_positions = ids, positions
        if removed or len(ids) == 0:
            self._repeat_unconfirmed()

    def _learn(self, place: int, position: Array) -> None:
        self.unconfirmed.discard(place)
        known = self.position_of.get(place)
        # The map's positions may be rounded to float32, which is no move.
        if known is None or (np.array(known, position.dtype) != position).any():
            self._put(place, as_position(position))

    def _repeat_unconfirmed(self) -> None:
        """A reset may have come before or after they arrived. Saying them twice does no harm."""
        self._news.places.update({place: self.position_of[place] for place in self.unconfirmed})
        routes = {(min(a, b), max(a, b)) for a in self.unconfirmed for b in self.neighbours[a]}
        self._news.routes += sorted(routes)

    def _put(self, place: int, position: Position) -> None:
        if place in self.position_of:
            self._grid.remove(place, self.position_of[place])
        self.position_of[place] = position
        self.neighbours.setdefault(place, set())
        self._grid.add(place, position)

    def _forget(self, place: int) -> None:
        self._grid.remove(place, self.position_of.pop(place))
        for neighbour in self.neighbours.pop(place):
            self.neighbours[neighbour].remove(place)
