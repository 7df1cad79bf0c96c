"""What the recorder has published, which its publisher keeps for nodes that start late."""

from collections.abc import Mapping

from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.extraction.recorded_places import News


class History:
    def __init__(self) -> None:
        self._places: dict[int, Position] = {}
        self._routes: set[tuple[int, int]] = set()
        self._length = 0  # With all that was said twice.
        self._missing: set[int] = set()

    def add(self, news: News) -> None:
        self._places.update(news.places)
        self._routes.update((min(route), max(route)) for route in news.routes)
        self._length += len(news.places) + len(news.routes)

    def shortened(self, position_of: Mapping[int, Position]) -> News | None:
        """All that still holds on a map of these places, if that is less than was published.

        A place is gone if it was missing at the call before too. A node that has just started on
        an empty file lacks every place, and needs the history to get them back.
        """
        missing = set(self._places).union(*self._routes) - position_of.keys()
        gone, self._missing = missing & self._missing, missing
        self._places = {
            place: position_of.get(place, position)
            for place, position in self._places.items()
            if place not in gone
        }
        self._routes = set(filter(gone.isdisjoint, self._routes))
        if self._length == len(self._places) + len(self._routes):
            return None
        self._length = len(self._places) + len(self._routes)
        return News(dict(self._places), sorted(self._routes))
