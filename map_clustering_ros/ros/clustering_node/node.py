"""The `map_clustering` node. It wires the parts together, and its executor never searches."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.srv import GetPlan
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.task import Future
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker

from map_clustering_ros.core.base.errors import InputError, MapError, SettingsError
from map_clustering_ros.core.hierarchy import HierarchyState
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.resuming import levels_text
from map_clustering_ros.live_map.settings import MAX_CLASSIC_LANDMARKS, NodeSettings
from map_clustering_ros.ros.clustering_node import services
from map_clustering_ros.ros.clustering_node.diagnostics import Diagnostics
from map_clustering_ros.ros.clustering_node.input_markers import position_in
from map_clustering_ros.ros.clustering_node.marker_layout import check_layout
from map_clustering_ros.ros.clustering_node.outputs import Outputs
from map_clustering_ros.ros.clustering_node.planning import Planning
from map_clustering_ros.ros.clustering_node.worker import Worker
from map_clustering_ros.ros.qos import LATCHED, NEWEST, SERVICE
from map_clustering_ros.ros.runtime.parameters import Parameters
from map_clustering_ros.ros.runtime.process import home_folder
from map_clustering_ros.ros.runtime.rclpy_internals import release_life_cycle


class ClusteringNode(LifecycleNode):
    """Listens, clusters and saves in every state of its life cycle; publishes only when active."""

    def __init__(self) -> None:
        check_layout(Marker())
        super().__init__("map_clustering")
        self._settings = Parameters(self, NodeSettings(), self._change_settings)
        settings, log = self._settings.values, self.get_logger()
        self._health = Diagnostics(log, self._settings.misspelt)
        path = self._state_path(settings)
        self._map = LiveMap(path, settings, lambda text: log.warning(text), self._health.refuse)
        log.info(f"{'Recording to' if self._map.is_new else 'Resuming from'} {path}")
        if settings.map_file and not self._map.is_new:
            log.info(f"{settings.map_file} is not loaded, since the state file is not new")

        self._outputs = Outputs(self, settings.publish_rate, self._take_levels)
        self._worker = Worker(self, self._map, self._outputs, self._health)
        self._planning = Planning(self, self._map, self._outputs, self._ask)
        self._worker.after_edits = self._planning.check
        self._show_resumed(settings, self._map.settings)
        self._create_interfaces()
        self._worker.start()
        if settings.autostart:
            self.trigger_configure()
            self.trigger_activate()

    def _create_interfaces(self) -> None:
        for qos in (LATCHED, NEWEST):
            # One of the two matches any publisher, so a warning about the other would mislead.
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            self.create_subscription(
                PoseWithCovarianceStamped, "pose", self._take_pose, qos, event_callbacks=quiet
            )
        # A service that waits in a reentrant group holds up nothing else.
        options = {"callback_group": ReentrantCallbackGroup(), "qos_profile": SERVICE}
        for job in (services.recluster, services.reset, services.export):
            self.create_service(
                Trigger, f"~/{job.__name__}", partial(self._trigger, job), **options
            )
        self.create_service(GetPlan, "~/plan", self._planning.answer, **options)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._publish_diagnostics, clock=steady)

    def on_activate(self, state: Any) -> Any:
        self._outputs.activate()
        self._planning.withdraw_if_closed()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self._outputs.deactivate()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def destroy_node(self) -> None:
        self._worker.stop()
        self._outputs.stop()
        release_life_cycle(self)
        super().destroy_node()

    def _state_path(self, settings: NodeSettings) -> Path:
        if settings.state_file:
            return Path(os.path.expanduser(settings.state_file)).absolute()
        run = settings.run_name or f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        name = f"{self.get_fully_qualified_name()[1:]}-{run}.db".replace("/", ".")
        return home_folder() / name

    def _show_resumed(self, given: NodeSettings, resumed: NodeSettings) -> None:
        kept = {k: v for k, v in resumed.for_clusterer().items() if v != getattr(given, k)}
        if kept:
            self.get_logger().info(f"Keeping what was set at run time: {kept}")
            self.set_parameters_atomically([Parameter(k, value=v) for k, v in kept.items()])

    def _change_settings(self, settings: NodeSettings) -> None:
        turns_classic = settings.engine == "classic" != self._settings.values.engine
        if turns_classic and self._health.landmarks > MAX_CLASSIC_LANDMARKS:
            raise SettingsError(
                f"the classic engine takes at most {MAX_CLASSIC_LANDMARKS:,} landmarks, "
                f"and the map has {self._health.landmarks:,}"
            )
        self._outputs.publish_rate = settings.publish_rate
        self._worker.jobs.submit(partial(self._worker.configure, settings))

    def _take_levels(self, levels: HierarchyState) -> None:
        self._worker.jobs.submit(partial(self._map.set_levels, levels, levels_text(levels)))

    def _take_pose(self, message: PoseWithCovarianceStamped) -> None:
        try:
            self._outputs.robot = position_in(self._map.frame, message.header, message.pose.pose)
        except MapError as error:
            self._worker.jobs.submit(partial(self._health.refuse, f"a pose: {error}"))

    async def _ask(self, job: Callable[[], Any]) -> Any:
        """The result of a job on the map's thread, or its `InputError`."""
        executor: Any = self.executor
        future = Future(executor=executor)

        def finish(result: Any) -> None:
            future.set_result(result)
            executor.wake()

        self._worker.jobs.submit(job, finish)
        return await future

    async def _trigger(self, job: Callable[[LiveMap, Worker], Any], _: Any, response: Any) -> Any:
        result = await self._ask(partial(job, self._map, self._worker))
        response.success, response.message = not isinstance(result, InputError), str(result)
        return response

    def _publish_diagnostics(self) -> None:
        if self._outputs.is_active:
            status = self._health.status(self.get_fully_qualified_name())
            self._diagnostics.publish(
                DiagnosticArray(header=self._outputs.header(""), status=[status])
            )
