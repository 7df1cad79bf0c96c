"""`~/plan`, and `~/path`, which holds the last plan for as long as it can be driven."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from weakref import WeakSet

from nav_msgs.msg import Path
from rclpy.node import Node

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.queries import Way
from map_clustering_ros.ros.clustering_node import services
from map_clustering_ros.ros.clustering_node.outputs import Outputs
from map_clustering_ros.ros.qos import LATCHED


class Planning:
    def __init__(
        self,
        node: Node,
        live_map: LiveMap,
        outputs: Outputs,
        ask: Callable[[Callable[[], Any]], Awaitable[Any]],
    ) -> None:
        self._node, self._map, self._outputs, self._ask = node, live_map, outputs, ask
        self._paths = node.create_publisher(Path, "~/path", LATCHED)
        self._shown: Way | None = None  # The executor's.
        self._watched: WeakSet[Way] = WeakSet()  # The shown one, and any about to be.
        self._checked_at: object = None

    async def answer(self, request: Any, response: Any) -> Any:
        way = await self._ask(partial(self._plan, request))
        if isinstance(way, InputError):
            self._node.get_logger().warning(f"No plan: {way}")
            way = None
        response.plan = self._path(way)
        if self._outputs.is_active:
            self._shown = way
            self._paths.publish(response.plan)
            self.withdraw_if_closed()
        return response

    def withdraw_if_closed(self) -> None:
        if self._shown and not self._shown.is_open and self._outputs.is_active:
            self._shown = None
            self._paths.publish(self._path(None))

    def check(self) -> None:
        """On the map's thread, after any edit."""
        moment = self._map.store, self._map.store.removals
        if self._watched and moment != self._checked_at:
            self._checked_at = moment
            for way in list(self._watched):
                way.check(self._map.live.graph)
                if not way.is_open:
                    self._watched.remove(way)
                    executor: Any = self._node.executor
                    executor.create_task(self.withdraw_if_closed)

    def _plan(self, request: Any) -> Way:
        way = services.plan(request, self._map)
        self._watched.add(way)
        return way

    def _path(self, way: Way | None) -> Path:
        header = self._outputs.header(self._map.output_frame)
        return services.path_through(way.points if way else [], header)
