"""One id from two sources: whose landmark it is, and which routes would mean the other."""

from collections.abc import Collection, Iterable

from map_clustering_ros.core.base.arrays import NONE
from map_clustering_ros.formats.state_tables import LANDMARK, MAP_FILE
from map_clustering_ros.live_map.claims import Claims


def conflict(claims: Claims, landmark: int, source: int, is_same_spot: bool) -> str | None:
    """Why a source cannot give a landmark that is on the map. None if it only repeats it."""
    owners = [e.source for e in claims.on(LANDMARK, landmark, landmark).values() if e.slot != NONE]
    if MAP_FILE in owners:
        reason = f"landmark {landmark}, which conflicts with that of map_file; use other ids"
        return None if is_same_spot else reason
    (topic, namespace), (its_topic, its_namespace) = claims.names[source], claims.names[owners[0]]
    if namespace != its_namespace:
        return (
            f"landmark {landmark} in namespace {namespace!r}, which conflicts with that in "
            f"{its_namespace!r}; give them different ids, or choose one with 'namespaces'"
        )
    reason = (
        f"landmark {landmark} on {topic}, which conflicts with that on {its_topic}; use other ids"
    )
    return None if is_same_spot else reason


def means_another(claims: Claims, landmark: int, source: int, in_message: Collection[int]) -> bool:
    """Whether a source's route to this id means a landmark that was refused.

    It means that of its own namespace, or of one whose name its own continues, as `slam_edges`
    does `slam`. Or else it means that of its own topic, or else of its own message.
    `in_message` has the rows of the claims that came with it.
    """
    if source not in claims.names:
        return False
    topic, namespace = claims.names[source]
    rivals = claims.on(LANDMARK, landmark, landmark)

    def rank(row: int) -> tuple[int, ...]:
        its_topic, its_namespace = claims.names.get(rivals[row].source, (None, None))
        is_start = its_namespace and namespace.startswith(its_namespace)
        shared = len(its_namespace or "") if is_start else 0
        return its_namespace == namespace, shared, its_topic == topic, row in in_message

    def closest(rows: Iterable[int]) -> tuple[int, ...]:
        return max(map(rank, rows), default=())

    owner = closest(row for row in rivals if rivals[row].slot != NONE)
    refused = closest(row for row in rivals if rivals[row].slot == NONE)
    return bool(owner) and refused > owner
