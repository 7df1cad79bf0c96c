"""Who gave what: a row for each landmark, line and route that a source stands behind."""

from collections import Counter
from typing import NamedTuple, TypeAlias

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, count_true
from map_clustering_ros.core.graph.buckets import Buckets
from map_clustering_ros.formats.state_tables import FIRST_SOURCE, LANDMARK, NO_CLAIM
from map_clustering_ros.live_map.comparison import compare, subject, subjects_of
from map_clustering_ros.live_map.paged_table import PagedTable
from map_clustering_ros.live_map.reports import CLEAR, Report

Source: TypeAlias = tuple[str, str]  # Topic and namespace.


class Claim(NamedTuple):
    source: int
    kind: int
    start: int
    end: int
    slot: int = NONE
    cost: float = np.nan


class Comparison(NamedTuple):
    sources: list[int]  # By the number of a namespace in the report.
    rows: Array  # By item: its source's claim, or NONE.
    fates: Array
    fates_seen: int  # As bits.

    def where(self, fate: int) -> Array:
        return (self.fates == fate).nonzero()[0] if self.fates_seen >> fate & 1 else self.rows[:0]


class Claims:
    def __init__(self, saved: Array, sources: dict[int, Source]) -> None:
        self.table, self._index = PagedTable(saved, NO_CLAIM), Buckets()
        self.table.release(np.flatnonzero(saved["source"] == NONE))
        rows = np.flatnonzero(saved["source"] != NONE)
        self._index.reserve(len(saved))
        self._index.add(rows, subjects_of(saved[rows]))
        self._counts = Counter(saved["source"][rows].tolist())  # By source.
        self.refused = count_true((saved["kind"] == LANDMARK) & (saved["slot"] == NONE))

        self.names = dict(sources)
        self.unsaved_names: dict[int, Source | None] = dict(sources)
        self._numbers = {name: number for number, name in sources.items()}
        self._next_number = max(sources, default=FIRST_SOURCE - 1) + 1
        self._maybe_unused = set(sources)

    def __getitem__(self, row: int) -> Claim:
        return Claim._make(self.table.rows[row].item())

    def compare(self, report: Report, known_positions: Array) -> Comparison:
        sources, clears_all = [self._number(report.topic, ns) for ns in report.namespaces], NONE
        if "" in report.cleared:
            is_unnamed = np.array([not each for each in report.namespaces])
            is_clear = (report.items["kind"] == CLEAR) & is_unnamed[report.items["namespace"]]
            clears_all = int(is_clear.nonzero()[0][-1])
        known = self.table.rows, self._index.table, known_positions
        numbers = np.array(sources, np.int64)
        return Comparison(
            sources, *compare(report.items, report.positions, numbers, clears_all, *known)
        )

    def cleared_by(self, report: Report) -> Array:
        """The rows that the report's DELETEALLs reach."""
        sources = [
            number
            for number, (topic, namespace) in self.names.items()
            if topic == report.topic and report.clears(namespace)
        ]
        return np.flatnonzero(np.isin(self.table.used()["source"], sources))

    def add(self, claim: Claim) -> int:
        row = self.table.append(claim)
        self._index.reserve(len(self.table.rows))
        self._index.add_one(row, subject(claim.kind, claim.source, claim.start, claim.end))
        if claim.source in self.names and not self._counts[claim.source]:
            self.unsaved_names[claim.source] = self.names[claim.source]
        self._counts[claim.source] += 1
        self.refused += claim.kind == LANDMARK and claim.slot == NONE
        return row

    def remove(self, rows: Array) -> None:
        claims = self.table.rows[rows]
        self.refused -= count_true((claims["kind"] == LANDMARK) & (claims["slot"] == NONE))
        sources = Counter(claims["source"].tolist())
        self._counts.subtract(sources)
        self._maybe_unused.update(sources)
        self._index.remove(rows)
        self.table.release(rows)

    def on(self, kind: int, start: int, end: int, source: int = NONE) -> dict[int, Claim]:
        """By row, all claims of a kind on these ids. Those on a line need its source."""
        rows = self._index.find(np.array([subject(kind, source, start, end)]))
        claims = zip(rows.tolist(), map(Claim._make, self.table.rows[rows].tolist()), strict=True)
        return {row: claim for row, claim in claims if claim[1:4] == (kind, start, end)}

    def between(self, pairs: Array) -> Array:
        """The claims on routes between these (n, 2) ids, and perhaps a few others."""
        low, high = np.sort(pairs, axis=1).astype(np.int64).T
        return self.table.rows[self._index.find((low << 32) + high)]

    def forget_unused_sources(self) -> None:
        for number in self._maybe_unused:
            if number in self.names and not self._counts[number]:
                del self._numbers[self.names.pop(number)]
                if self._counts.pop(number, None) is not None:
                    self.unsaved_names[number] = None
        self._maybe_unused.clear()

    def _number(self, topic: str, namespace: str) -> int:
        number = self._numbers.get((topic, namespace))
        if number is None:
            number = self._numbers[topic, namespace] = self._next_number
            self.names[number] = topic, namespace
            self._maybe_unused.add(number)
            self._next_number += 1
            while self._next_number in self.names or self._next_number >= 2**31 - 1:
                self._next_number = max((self._next_number + 1) % (2**31 - 1), FIRST_SOURCE)
        return number
