"""What each service does with the map. These are jobs for the map's thread."""

import math
import os
from collections.abc import Generator
from itertools import pairwise
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.formats.files import naming
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.queries import Way, plan_between
from map_clustering_ros.ros.clustering_node.input_markers import position_in
from map_clustering_ros.ros.clustering_node.worker import Worker


def recluster(live_map: LiveMap, worker: Worker) -> Generator[Any, None, str]:
    yield from _until_configured(live_map, worker)
    live = live_map.live
    before = live.fitness().total
    for done in live.reclustering():
        yield done
        if live_map.live is not live:
            raise InputError("the map was reset meanwhile")
    return f"fitness {before:.6f} before, {live.fitness().total:.6f} after"


def reset(live_map: LiveMap, worker: Worker) -> str:
    worker.end_holds()
    archive = live_map.reset()
    return f"the map is empty; the old one is in {archive}" if archive else "the map was empty"


def export(live_map: LiveMap, worker: Worker) -> Generator[Any, None, str]:
    if not live_map.settings.export_file:
        raise InputError("set the parameter export_file first")
    path = os.path.abspath(os.path.expanduser(live_map.settings.export_file))
    yield from _until_configured(live_map, worker)
    yield worker.helper.submit(live_map.export(path).run)
    return f"wrote {path}"


def _until_configured(live_map: LiveMap, worker: Worker) -> Generator[Any, None, None]:
    while live_map.is_reconfiguring:
        yield worker.helper.submit(lambda: None)  # The helper takes its work in order.


def plan(request: Any, live_map: LiveMap) -> Way:
    with naming("the start"):
        start = position_in(live_map.frame, request.start.header, request.start.pose)
    with naming("the goal"):
        goal = position_in(live_map.frame, request.goal.header, request.goal.pose)
    return Way(live_map.live.graph, plan_between(live_map.live, start, goal, request.tolerance))


def path_through(points: list[Position], header: Header) -> Path:
    """Each pose faces the next, and the last as the one before it."""
    poses, heading = [], 0.0
    for (x, y, z), (next_x, next_y, _) in pairwise(points + points[-1:]):
        if (next_x, next_y) != (x, y):
            heading = math.atan2(next_y - y, next_x - x)
        stamped = PoseStamped(header=header)
        at, turn = stamped.pose.position, stamped.pose.orientation
        at.x, at.y, at.z, turn.z, turn.w = x, y, z, math.sin(heading / 2), math.cos(heading / 2)
        poses.append(stamped)
    return Path(header=header, poses=poses)
