"""The thread that owns the map. It serves arrivals first, and spends idle moments on the rest."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.node import Node

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.clusterer import warm_up_planner
from map_clustering_ros.live_map.backlog import Backlog
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.messages import Message
from map_clustering_ros.live_map.reports import Report, Scope
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros.clustering_node.diagnostics import Diagnostics
from map_clustering_ros.ros.clustering_node.input_markers import read_report
from map_clustering_ros.ros.clustering_node.jobs import Jobs
from map_clustering_ros.ros.clustering_node.outputs import Outputs
from map_clustering_ros.ros.clustering_node.receiver import Receiver
from map_clustering_ros.ros.clustering_node.warming import get_ready

_BATCH_SECONDS = 0.25  # A flood is published in parts, so that output never stalls for long.
_CHORE_PERIOD = 0.5
_PAGES_PER_CHORE = 16


class Worker:
    def __init__(
        self, node: Node, live_map: LiveMap, outputs: Outputs, health: Diagnostics
    ) -> None:
        self._node, self._map, self._outputs, self._health = node, live_map, outputs, health
        self._receiver = Receiver(
            node, live_map.marks.by_row.values(), live_map.settings.namespaces
        )
        self._backlog = Backlog(live_map, self._decode)
        self._backlog.extend(live_map.pending())
        self.jobs = Jobs(self._receiver.wake)
        self.helper = ThreadPoolExecutor(1, "helper")  # For what would stall arrivals.
        self.after_edits: Callable[[], None] = lambda: None
        self._is_stopping, self._next_chores = False, 0.0
        self._thread = threading.Thread(target=self._work, name="map", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._receiver.wake()
        self._thread.join()

    def _serve_arrivals(self, patience: float) -> None:
        """The way of a landmark. Whatever has queued up takes it together."""
        self._backlog.extend(self._receiver.receive(patience))  # Receive.
        receipts, start = [], time.monotonic()
        self._health.note_backlog(self._backlog)
        while (now := time.monotonic()) < start + _BATCH_SECONDS:
            if self._backlog and self.jobs.oldest < self._backlog.oldest:
                break  # The job may be a setting that this input has to obey.
            if (arrival := self._backlog.take(now)) is None:  # Decode.
                break
            self._map.apply(*arrival)
            if arrival.messages[-1].data is not None:
                receipts.append(arrival.messages[-1].received)
        if receipts:
            self._search_save_and_publish()
        self._health.note_served(receipts, self._backlog)

    def _search_save_and_publish(self) -> None:
        self._map.search()
        for update in self._map.commit():
            self._outputs.publish(update)
        self.after_edits()

    def _decode(self, message: Message) -> Report | None:
        live_map, refuse = self._map, self._health.refuse
        scope = Scope(live_map.settings.namespaces, message.read_before or ())
        try:
            report, live_map.frame = read_report(
                message.data or b"", message.topic, scope, live_map.frame, refuse
            )
        except MapError as error:
            refuse(f"a message on {message.topic}: {error}")
            return None
        return report

    def _work(self) -> None:
        if self._load():
            while not self._is_stopping:
                self._serve_arrivals(self._patience())
                self.jobs.step(self._backlog.oldest, self._search_save_and_publish)
                self._do_chores()
            self._search_save_and_publish()
        self._backlog.extend(self._receiver.receive_the_rest())
        self._map.close(self._backlog.remaining())

    def _load(self) -> bool:
        """Compile and resume on the helper, and keep the input meanwhile. False if stopped."""

        def load() -> None:
            get_ready(self._map.settings, self._node.get_logger().info)
            self._map.start()

        loading = self.helper.submit(load)
        loading.add_done_callback(lambda _: self._receiver.wake())
        while not (loading.done() or self._is_stopping):
            self._backlog.extend(self._receiver.receive(_CHORE_PERIOD))
            self._health.note_backlog(self._backlog)
        if self._is_stopping:
            return False
        if loading.exception():
            self._map.close(self._backlog.remaining())
            loading.result()
        self._map.open()
        self._health.note_start()
        self._search_save_and_publish()
        self.jobs.submit(self._map.forget_pending)
        self.helper.submit(warm_up_planner)
        return True

    def _patience(self) -> float:
        if self._backlog or self.jobs.has_work:
            return 0.0
        return max(min(self._next_chores, self._backlog.held_until) - time.monotonic(), 0.0)

    def _do_chores(self) -> None:
        if time.monotonic() >= self._next_chores:
            self._search_save_and_publish()  # What a long job has improved so far.
            more_waits = self._map.tidy_up(_PAGES_PER_CHORE)
            self._health.measure(self._map)
            self._next_chores = time.monotonic() + (0.1 if more_waits else _CHORE_PERIOD)

    def end_holds(self) -> None:
        """Apply a DELETEALL that still waits for its graph. Only a job may call this."""
        for arrival in self._backlog.end_holds():
            self._map.apply(*arrival)

    def configure(self, settings: NodeSettings) -> Iterator[Any]:
        """A job."""
        former = self._map.settings.namespaces
        if former and not (settings.namespaces and set(former) >= set(settings.namespaces)):
            self._backlog.extend(self._receiver.receive_the_rest())
            while self._backlog:  # Its marks must say that all this was read as before.
                if arrival := self._backlog.take(time.monotonic()):
                    self._map.apply(*arrival)
            self._receiver.ask_for_history(self._map.marks.by_row.values(), settings.namespaces)
        return self._map.configure(settings, self.helper)
