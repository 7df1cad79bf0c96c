"""What the node says of itself: refusals in the log, and /diagnostics."""

import time
from collections import deque
from dataclasses import asdict
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from map_clustering_ros.live_map.live_map import LiveMap

_LOG_PERIOD = 2.0
_WARNING_LASTS = 10.0
_LONG_WAIT = 5.0


class Diagnostics:
    def __init__(self, logger: Any) -> None:
        self._logger = logger
        self.misspelt: list[str] = []
        self.latencies: deque[float] = deque(maxlen=1000)
        self._refused, self._last_refusal = 0, ""
        self._refused_at = self._logged_at = self._awaited_at = -np.inf
        self._awaited: set[str] = set()
        self._overdue: list[str] = []
        self._save_error: str | None = None
        self._figures: dict[str, object] = {}
        self._figures_of: object = None

    def refuse(self, reason: str) -> None:
        self._refused += 1
        self._last_refusal, self._refused_at = reason, time.monotonic()
        if self._refused_at > self._logged_at + _LOG_PERIOD:
            self._logged_at = self._refused_at
            self._logger.warning(f"Refused {reason} ({self._refused} so far)")

    def measure(self, live_map: LiveMap) -> None:
        """Take the figures of the map. Only the thread that owns the live_map may call this."""
        graph, store, recorder = live_map.live.graph, live_map.store, live_map.recorder
        figures = dict(self._figures)
        moment = live_map.version, live_map.live.state.windows
        if moment != self._figures_of:
            self._figures_of, fitness = moment, asdict(live_map.live.fitness())
            figures["fitness"] = fitness.pop("total")
            figures |= fitness
            figures["clusters"] = np.count_nonzero(live_map.live.state.partition.clusters["size"])
        if time.monotonic() > self._awaited_at + _LONG_WAIT:
            awaited = store.awaited(1000) if store.waiting_routes else set()
            self._overdue = sorted(awaited & self._awaited)
            self._awaited, self._awaited_at = awaited, time.monotonic()
        if not store.waiting_routes:
            self._overdue = []
        if recorder.error and not self._save_error:
            self._logger.error(f"Cannot save to {recorder.file.path}: {recorder.error}")
        self._save_error = recorder.error
        median, high = 1000 * np.percentile(list(self.latencies) or [0], (50, 99))
        self._figures = figures | {
            "landmarks": len(graph),
            "routes": graph.route_count,
            "revision": live_map.revision,
            "latency_median_ms": round(median, 3),
            "latency_99th_ms": round(high, 3),
            "waiting_routes": store.waiting_routes,
            "replaced_routes": store.replaced_routes,
            "state_file": recorder.file.path,
            "last_archive": recorder.last_archive or "",
        }

    def status(self, name: str, queued: int) -> DiagnosticStatus:
        warnings = list(self.misspelt)
        if time.monotonic() < self._refused_at + _WARNING_LASTS:
            warnings.append(f"refused {self._last_refusal}")
        if self._overdue:
            warnings.append(f"routes wait for {', '.join(self._overdue[:3])}")
        level = DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK
        if self._save_error:
            level = DiagnosticStatus.ERROR
            warnings.insert(0, f"the map is not being saved: {self._save_error}")
        values = self._figures | {
            "queued_messages": queued,
            "refused": self._refused,
            "last_refusal": self._last_refusal,
        }
        return DiagnosticStatus(
            level=level,
            name=name,
            hardware_id="none",
            message="; ".join(warnings)
            or ("clustering" if self._figures else "loading the search"),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
