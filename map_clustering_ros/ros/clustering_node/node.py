"""The `map_clustering` node. It wires the parts together, and its executor never searches."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path as PathMessage
from nav_msgs.srv import GetPlan
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.task import Future
from std_srvs.srv import Trigger

from map_clustering_ros.core.base.compiled import is_cached
from map_clustering_ros.core.base.errors import InputError, MapError
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros.clustering_node import services
from map_clustering_ros.ros.clustering_node.diagnostics import Diagnostics
from map_clustering_ros.ros.clustering_node.input_markers import position_in
from map_clustering_ros.ros.clustering_node.outputs import Outputs
from map_clustering_ros.ros.clustering_node.receiver import Receiver
from map_clustering_ros.ros.clustering_node.worker import Worker
from map_clustering_ros.ros.qos import LATCHED, NEWEST
from map_clustering_ros.ros.runtime.parameters import Parameters
from map_clustering_ros.ros.runtime.process import home_folder


class ClusteringNode(LifecycleNode):
    """Listens, clusters and saves in every state of its life cycle; publishes only when active."""

    def __init__(self) -> None:
        super().__init__("map_clustering")
        parameters = Parameters(self, NodeSettings(), self._change_settings)
        settings, log = parameters.values, self.get_logger()
        self._health = Diagnostics(log)
        self._health.misspelt = parameters.misspelt
        path = self._state_path(settings)
        self._live_map = LiveMap(
            path, settings, lambda text: log.warning(text), self._health.refuse
        )
        log.info(f"{'Recording to' if self._live_map.is_new else 'Resuming from'} {path}")
        if settings.map_file and not self._live_map.is_new:
            log.info(f"{settings.map_file} is not loaded, since the state file is not new")
        if not is_cached():
            log.info("Compiling the search: about half a minute, once. Input is kept meanwhile.")

        applied = {stamp for (stamp,) in self._live_map.recorder.file.rows("latched")}
        self._outputs = Outputs(self, settings.publish_rate)
        self._worker = Worker(self._live_map, self._outputs, self._health)
        self._listener = Receiver(self, applied, self._worker.deliver)
        self._show_resumed(settings, self._live_map.settings)
        for qos in (LATCHED, NEWEST):
            # One of the two matches any publisher, so a warning about the other would mislead.
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            self.create_subscription(
                PoseWithCovarianceStamped, "pose", self._take_pose, qos, event_callbacks=quiet
            )

        # A service that waits in a reentrant group holds up nothing else.
        group = ReentrantCallbackGroup()
        for job in (services.recluster, services.reset, services.export):
            self.create_service(
                Trigger, f"~/{job.__name__}", partial(self._trigger, job), callback_group=group
            )
        self.create_service(GetPlan, "~/plan", self._plan, callback_group=group)
        self._paths = self.create_publisher(PathMessage, "~/path", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(
            1.0, self._publish_diagnostics, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        if settings.autostart:
            self.trigger_configure()
            self.trigger_activate()

    def on_activate(self, state: Any) -> Any:
        self._outputs.activate()
        self._worker.submit(lambda _: None)  # Wakes it to take a snapshot.
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self._outputs.is_active = False
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def destroy_node(self) -> None:
        self._listener.stop()
        self._worker.stop()
        self._outputs.stop()
        # rclpy leaves this alive, and with it the node: a ghost to its peers, and shared memory.
        self._state_machine.destroy_when_not_in_use()
        super().destroy_node()

    def _state_path(self, settings: NodeSettings) -> Path:
        if settings.state_file:
            return Path(settings.state_file).expanduser().absolute()
        run = settings.run_name or f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        name = f"{self.get_fully_qualified_name()[1:]}-{run}.db".replace("/", ".")
        return home_folder() / name

    def _show_resumed(self, given: NodeSettings, resumed: NodeSettings) -> None:
        kept = {k: v for k, v in resumed.for_clusterer().items() if v != getattr(given, k)}
        if kept:
            self.get_logger().info(f"Keeping what was set at run time: {kept}")
            self.set_parameters_atomically([Parameter(k, value=v) for k, v in kept.items()])

    def _change_settings(self, settings: NodeSettings) -> None:
        self._outputs.publish_rate = settings.publish_rate
        self._worker.submit(lambda live_map: live_map.configure(settings))

    def _take_pose(self, message: PoseWithCovarianceStamped) -> None:
        try:
            self._outputs.robot = position_in(
                self._live_map.frame, message.header, message.pose.pose
            )
        except MapError as error:
            self._health.refuse(f"a pose: {error}")

    async def _ask(self, job: Callable[[LiveMap], Any]) -> Any:
        """The result of a job on the map's thread, or its `InputError`."""
        executor: Any = self.executor
        future = Future(executor=executor)

        def finish(result: Any) -> None:
            future.set_result(result)
            executor.wake()

        self._worker.submit(job, finish)
        return await future

    async def _trigger(self, job: Callable[[LiveMap], Any], _: Any, response: Any) -> Any:
        result = await self._ask(job)
        response.success, response.message = not isinstance(result, InputError), str(result)
        return response

    async def _plan(self, request: Any, response: Any) -> Any:
        points = await self._ask(partial(services.plan, request))
        if isinstance(points, InputError):
            self.get_logger().warning(f"No plan: {points}")
            points = []
        response.plan = services.path_through(
            points, self._outputs.header(self._live_map.output_frame)
        )
        if self._outputs.is_active:
            self._paths.publish(response.plan)
        return response

    def _publish_diagnostics(self) -> None:
        if self._outputs.is_active:
            status = self._health.status(self.get_fully_qualified_name(), self._worker.queued)
            self._diagnostics.publish(
                DiagnosticArray(header=self._outputs.header(""), status=[status])
            )
