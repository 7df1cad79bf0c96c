"""An array that grows, and knows which of its pages the state file lacks."""

import numpy as np

from map_clustering_ros.core.base.arrays import Array, enlarged
from map_clustering_ros.formats.state_tables import pages_of, rows_per_page


class PagedTable:
    def __init__(self, rows: Array, unused: Array) -> None:
        self.rows, self.unused, self._page_size = rows.copy(), unused, rows_per_page(rows)
        self._end = len(rows)  # Rows beyond it hold zeros, and so take no memory yet.
        self._free: list[int] = []
        self._unsaved: set[int] = set()
        self.mark_unsaved()

    def used(self) -> Array:
        """The rows up to the last that was ever written."""
        return self.rows[: self._end]

    def extend_to(self, length: int) -> None:
        if length > len(self.rows):
            self.rows = enlarged(self.used(), max(length, 2 * len(self.rows)))
        if length > self._end:
            self.rows[self._end : length] = self.unused
            self._end = length

    def append(self, value: tuple[object, ...]) -> int:
        """Write a row wherever one is free."""
        if not self._free:
            self._make_free(self._page_size)
        row = self._free.pop()
        self.rows[row] = value
        self._unsaved.add(row // self._page_size)
        return row

    def free_rows(self, count: int) -> Array:
        """Take so many rows to write to."""
        if count > len(self._free):
            self._make_free(count)
        start = len(self._free) - count
        rows, self._free[start:] = self._free[start:], []
        return np.array(rows[::-1], np.int64)

    def write(self, rows: Array, values: Array) -> None:
        self.rows[rows] = values
        self._unsaved.update((rows // self._page_size).tolist())

    def release(self, rows: Array) -> None:
        self.write(rows, self.unused)
        self._free += rows[::-1].tolist()

    def mark_unsaved(self) -> None:
        self._unsaved.update(range(-(-self._end // self._page_size)))

    def take_unsaved(self) -> dict[int, tuple[bytes]]:
        if not self._unsaved:
            return {}
        numbers, self._unsaved = self._unsaved, set()
        return pages_of(self.used(), numbers)

    def _make_free(self, count: int) -> None:
        self._free[:0] = range(self._end + count - 1, self._end - 1, -1)
        self.extend_to(self._end + count)
