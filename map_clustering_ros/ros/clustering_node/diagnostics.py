"""What the node says of itself: refusals in the log, and /diagnostics."""

import math
import time
from collections import deque
from dataclasses import asdict
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from map_clustering_ros.live_map.backlog import MAX_BYTES, Backlog
from map_clustering_ros.live_map.live_map import LiveMap
from map_clustering_ros.live_map.settings import MAX_CLASSIC_LANDMARKS

_LOG_PERIODS = 2.0, 3600.0  # Seconds between refusals in the log: at first, and at most.
_WARNING_LASTS = 10.0
_LONG_WAIT = 5.0  # Of a route for its ends.
_LATE = 2.0  # Seconds of backlog that are worth a warning.


class Diagnostics:
    """The map's thread writes it. `status` may be read from any."""

    def __init__(self, logger: Any, misspelt: list[str]) -> None:
        self._logger, self._misspelt = logger, misspelt
        self._latencies: deque[float] = deque(maxlen=1000)
        self._refused, self._last_refusal, self._log_period = 0, "", _LOG_PERIODS[0]
        self._refused_at = self._logged_at = self._awaited_at = -math.inf
        self._started_at = self._waiting_since = math.inf
        self._queued = self._skipped = self._lost = self.landmarks = 0
        self._awaited: set[str] = set()
        self._overdue: list[str] = []
        self._save_error: str | None = None
        self._is_not_classic, self._activity = False, "loading the search"
        self._figures: dict[str, object] = {}
        self._figures_of: object = None

    def refuse(self, reason: str) -> None:
        now = time.monotonic()
        if now > self._refused_at + _LOG_PERIODS[1]:
            self._log_period = _LOG_PERIODS[0]
        self._refused, self._last_refusal, self._refused_at = self._refused + 1, reason, now
        if now > self._logged_at + self._log_period:
            # A publisher that is never corrected must not fill the disk with the log.
            if self._refused > 10:
                self._log_period = min(2 * self._log_period, _LOG_PERIODS[1])
            self._logged_at = now
            self._logger.warning(f"Refused {reason} ({self._refused} so far)")

    def note_start(self) -> None:
        self._started_at = time.monotonic()

    def note_backlog(self, backlog: Backlog) -> None:
        self._waiting_since, self._queued = backlog.oldest, len(backlog)
        if backlog.lost and not self._lost:
            self._logger.error(f"Input is lost: more than {MAX_BYTES >> 20} MiB of it waits")
        self._skipped, self._lost = backlog.skipped, backlog.lost

    def note_served(self, receipts: list[float], backlog: Backlog) -> None:
        now = time.monotonic()
        self._latencies.extend(now - each for each in receipts)
        self.note_backlog(backlog)

    def measure(self, live_map: LiveMap) -> None:
        live, store, writer = live_map.live, live_map.store, live_map.writer
        figures = dict(self._figures)
        moment = live_map.revision, live.graph.route_count, live.settings, live.state.windows
        if moment != self._figures_of:
            self._figures_of, fitness = moment, asdict(live.fitness())
            figures["fitness"] = fitness.pop("total")
            figures |= fitness
            figures["clusters"] = live.state.cluster_count
        if time.monotonic() > self._awaited_at + _LONG_WAIT:
            awaited = store.awaited(1000) if store.waiting_routes else set()
            self._overdue = sorted(awaited & self._awaited)
            self._awaited, self._awaited_at = awaited, time.monotonic()
        if not store.waiting_routes:
            self._overdue = []
        if writer.error and not self._save_error:
            self._logger.error(f"Cannot save to {writer.file.path}: {writer.error}")
        self._save_error, self.landmarks = writer.error, len(live.graph)
        self._is_not_classic = live_map.settings.engine == "classic" != live.settings.engine
        self._activity = "applying new settings" if live_map.is_reconfiguring else "clustering"
        self._figures = figures | {
            "landmarks": len(live.graph),
            "places": len(live.state.graph),
            "routes": live.graph.route_count,
            "revision": live_map.revision,
            "waiting_routes": store.waiting_routes,
            "replaced_routes": store.replaced_routes,
            "state_file": writer.file.path,
            "last_archive": writer.last_archive or "",
        }

    def status(self, name: str) -> DiagnosticStatus:
        now, warnings, errors = time.monotonic(), list(self._misspelt), []
        behind = max(now - max(self._waiting_since, self._started_at), 0.0)
        if behind > _LATE:
            warnings.append(f"it is {behind:.0f} s behind its input")
        if now < self._refused_at + _WARNING_LASTS:
            warnings.append(f"refused {self._last_refusal}")
        if self._overdue:
            warnings.append(f"routes wait for {', '.join(self._overdue[:3])}")
        if self._is_not_classic and self.landmarks > MAX_CLASSIC_LANDMARKS:
            warnings.append(f"beyond {MAX_CLASSIC_LANDMARKS:,} landmarks the engine is memetic")
        if self._save_error:
            errors.append(f"the map is not being saved: {self._save_error}")
        if self._lost:
            errors.append(f"{self._lost} messages were lost, as too many waited")
        level = DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK
        median, high = 1000 * np.percentile(self._latencies.copy() or [0], (50, 99))
        values = self._figures | {
            "latency_median_ms": round(median, 3),
            "latency_99th_ms": round(high, 3),
            "queued_messages": self._queued,
            "backlog_seconds": round(behind, 3),
            "skipped_snapshots": self._skipped,
            "lost_messages": self._lost,
            "refused": self._refused,
            "last_refusal": self._last_refusal,
        }
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if errors else level,
            name=name,
            hardware_id="none",
            message="; ".join(errors + warnings) or self._activity,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
