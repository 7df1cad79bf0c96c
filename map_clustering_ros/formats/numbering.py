"""Numbers for landmarks whose ids do not fit where they must go."""

from collections.abc import Collection, Container, Iterable
from itertools import count

from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId

MESSAGE_IDS = range(-(2**31), 2**31)


def numbered_for_messages(graph: MapGraph) -> dict[LandmarkId, int]:
    """A 32-bit number for every id. Ids that fit stay, and the others get unused negative ones."""
    return numbered(graph.slots, MESSAGE_IDS, count(-1, -1))


def numbered(
    ids: Collection[LandmarkId], fitting: range, spare: Iterable[int], taken: Container[object] = ()
) -> dict[LandmarkId, int]:
    """Ids that fit and are not `taken` stay. The others get in turn the free `spare` numbers."""
    kept: dict[LandmarkId, int] = {
        each: each
        for each in ids
        if isinstance(each, int) and each in fitting and each not in taken
    }
    free = (number for number in spare if number not in kept and number not in taken)
    return {each: kept[each] if each in kept else next(free) for each in ids}
