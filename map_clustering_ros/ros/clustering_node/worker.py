"""The thread that owns the map. It serves arrivals first, and spends idle moments on the rest."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.core.clusterer import warm_up
from map_clustering_ros.live_map.deduplication import Delivery
from map_clustering_ros.live_map.live_map import LiveMap, Snapshot
from map_clustering_ros.live_map.reports import Report
from map_clustering_ros.ros.clustering_node.diagnostics import Diagnostics
from map_clustering_ros.ros.clustering_node.input_markers import read_markers
from map_clustering_ros.ros.clustering_node.outputs import Outputs

_BATCH_SECONDS = 0.25  # A flood is published in parts, so that output never stalls for long.
_CHORE_PERIOD = 0.5


class Job(NamedTuple):
    """Work for the map's thread. A generator is run a step at a time, between arrivals."""

    run: Callable[[LiveMap], Any]
    finish: Callable[[Any], None] | None  # Takes the result, or the `InputError`.


class Worker:
    def __init__(self, live_map: LiveMap, outputs: Outputs, health: Diagnostics) -> None:
        self._live_map, self._outputs, self._health = live_map, outputs, health
        self._queue: deque[Delivery | Job] = deque()
        self._long_jobs: deque[tuple[Iterator[Any], Job]] = deque()
        self._wake, self._is_stopping = threading.Event(), False
        self._next_chores = 0.0
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def queued(self) -> int:
        return len(self._queue)

    def deliver(self, deliveries: list[Delivery]) -> None:
        self._queue.extend(deliveries)
        self._wake.set()

    def submit(
        self, run: Callable[[LiveMap], Any], finish: Callable[[Any], None] | None = None
    ) -> None:
        """Run this after all input so far."""
        self._queue.append(Job(run, finish))
        self._wake.set()

    def stop(self) -> None:
        self._is_stopping = True
        self._wake.set()
        self._thread.join()

    def _work(self) -> None:
        warm_up()
        self._live_map.start()
        self._publish()
        while not self._is_stopping:
            self._wake.clear()
            if self._queue:
                self._serve_queue()
            if self._long_jobs:
                self._step_long_job()
            pause = min(
                self._do_chores(), self._outputs.refresh(self._live_map.version, self._snapshot)
            )
            if not (self._queue or self._long_jobs):
                self._wake.wait(pause)
        self._serve_queue()
        self._live_map.close()

    def _serve_queue(self) -> None:
        """Take all that has queued up as one batch, as far as the next job."""
        start, arrived = time.perf_counter(), False
        while self._queue and time.perf_counter() < start + _BATCH_SECONDS:
            item = self._queue.popleft()
            if isinstance(item, Job):
                self._publish()
                self._start(item)
                return
            if item.data is not None:
                self._apply(item.topic, item.stamp, item.data)
                arrived = True
            if item.is_latched:
                self._live_map.note_latched(item.stamp)
        self._publish()
        if arrived:
            self._health.latencies.append(time.perf_counter() - start)

    def _apply(self, topic: str, stamp: int, data: bytes) -> None:
        live_map, report = self._live_map, Report(topic, stamp)
        try:
            markers = deserialize_message(data, MarkerArray).markers
        except (RuntimeError, ValueError) as error:
            self._health.refuse(f"a message on {topic}: {error}")
            return
        namespaces = live_map.settings.namespaces
        live_map.frame = read_markers(
            markers, report, live_map.frame, namespaces, self._health.refuse
        )
        live_map.apply(report)

    def _start(self, job: Job) -> None:
        try:
            result = job.run(self._live_map)
        except InputError as error:
            result = error
        if isinstance(result, Iterator):
            self._long_jobs.append((result, job))
        else:
            self._finish(job, result)

    def _step_long_job(self) -> None:
        steps, job = self._long_jobs.popleft()  # They take turns.
        try:
            next(steps)
        except StopIteration as end:
            self._finish(job, end.value)
        except InputError as error:
            self._finish(job, error)
        else:
            self._long_jobs.append((steps, job))

    def _finish(self, job: Job, result: Any) -> None:
        self._publish()
        if job.finish:
            job.finish(result)

    def _publish(self) -> None:
        for update in self._live_map.commit():
            self._outputs.publish_update(update, self._live_map.output_frame)

    def _snapshot(self) -> Snapshot:
        self._publish()
        return self._live_map.snapshot()

    def _do_chores(self) -> float:
        """Returns how long they can wait."""
        if time.monotonic() >= self._next_chores:
            more_waits = self._live_map.save_population()
            self._health.measure(self._live_map)
            self._next_chores = time.monotonic() + (0.1 if more_waits else _CHORE_PERIOD)
        return self._next_chores - time.monotonic()
