"""Work that other threads hand to the map's thread, which does it between arrivals."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from map_clustering_ros.core.base.errors import InputError


class _Job(NamedTuple):
    run: Callable[[], Any]
    finish: Callable[[Any], None] | None  # Takes the result, or the `InputError`.
    submitted: float
    steps: Iterator[Any] | None = None
    awaited: "Future[Any] | None" = None


class Jobs:
    """A job that returns a generator runs a step at a time. A step may yield a future to await."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._new: deque[_Job] = deque()
        self._begun: deque[_Job] = deque()

    def submit(self, run: Callable[[], Any], finish: Callable[[Any], None] | None = None) -> None:
        """From any thread."""
        self._new.append(_Job(run, finish, time.monotonic()))
        self._wake()

    @property
    def has_work(self) -> bool:
        return bool(self._new or self._begun)

    @property
    def oldest(self) -> float:
        """When the next job that has not begun was submitted, or infinity."""
        return self._new[0].submitted if self._new else math.inf

    def step(self, oldest_input: float, publish: Callable[[], None]) -> None:
        """Start the next job, unless input from before it waits. Those begun take turns."""
        if self.oldest < oldest_input:
            self._step(self._new.popleft(), publish)
        if self._begun:
            self._step(self._begun.popleft(), publish)

    def _step(self, job: _Job, publish: Callable[[], None]) -> None:
        try:
            if job.awaited:
                job.awaited.result()
            result = job.steps or job.run()
            if isinstance(result, Iterator):
                self._continue(job._replace(steps=result, awaited=None), next(result))
                return
        except StopIteration as end:
            result = end.value
        except InputError as error:
            result = error
        publish()
        if job.finish:
            job.finish(result)

    def _continue(self, job: _Job, yielded: object) -> None:
        def resume(done: "Future[Any]") -> None:
            self._begun.append(job._replace(awaited=done))
            self._wake()

        if isinstance(yielded, Future):
            yielded.add_done_callback(resume)
        else:
            self._begun.append(job)
