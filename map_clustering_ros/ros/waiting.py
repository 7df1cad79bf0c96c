"""Waiting for messages from processes that may end instead."""

import time
from collections.abc import Callable

from rclpy.executors import Executor

from map_clustering_ros.core.base.errors import InputError

_PATIENCE = 300.0  # Seconds. A small or busy computer compiles and renders slowly.


def spin_until(
    executor: Executor,
    condition: Callable[[], object],
    check_processes: Callable[[], None],
    trouble: str,
) -> None:
    """`check_processes` raises if one has ended. `trouble` is the error if the wait is in vain."""
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        check_processes()
        if time.monotonic() > deadline:
            raise InputError(trouble)
        executor.spin_once(0.005)
