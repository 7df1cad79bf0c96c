"""Hash tables over the rows of an array, for questions that come many at a time."""

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, record
from map_clustering_ros.core.base.compiled import entry, inlined, widened

# A row's key and its links in a circular list, and the first row of the list with this number.
_ENTRY = record(key=np.int64, next=np.int32, previous=np.int32, first=np.int32)
_UNUSED = np.array((0, NONE, NONE, NONE), _ENTRY)


class Buckets:
    """Row numbers, each filed under a whole number. Those of one key keep their order."""

    def __init__(self) -> None:
        self.table = np.full(1, _UNUSED)

    def reserve(self, rows: int) -> None:
        """Make room for the rows below this number."""
        if rows > len(self.table):
            former, self.table = self.table, np.full(1 << (rows - 1).bit_length(), _UNUSED)
            filed = _find(former, np.unique(former["key"][former["next"] != NONE]))
            self.add(filed, former["key"][filed])

    def add(self, rows: Array, keys: Array) -> None:
        """File each row under its key, and under no other."""
        _refile(self.table, rows, keys)

    def add_one(self, row: int, key: int) -> None:
        """`add` for a row that is not filed yet."""
        _file_one(self.table, row, key)

    def remove(self, rows: Array) -> None:
        _refile(self.table, rows, rows[:0])

    def find(self, keys: Array) -> Array:
        """The rows of each key in turn."""
        return _find(self.table, keys)


@inlined
def mixed(key: int, more: int) -> int:
    """A hash of both. The odd factor carries low bits up, and the shift brings high ones down."""
    product = (key ^ more ^ (more >> 32)) * 0x2545F4914F6CDD1D
    return product ^ (product >> 29)


@inlined
def first_row(table: Array, key: int) -> int:
    """Where the list starts that holds this key's rows, among others."""
    return widened(table[mixed(0, key) & (len(table) - 1)].first)


@inlined
def next_row(table: Array, row: int, first: int) -> int:
    return NONE if table[row].next == first else widened(table[row].next)


@inlined
def file_row(table: Array, row: int, key: int) -> None:
    head, own = table[mixed(0, key) & (len(table) - 1)], table[row]
    if head.first == NONE:
        head.first = own.previous = row
    own.key, own.next, own.previous = key, head.first, table[head.first].previous
    table[own.previous].next = table[own.next].previous = row


@entry
def _file_one(table: Array, row: int, key: int) -> None:
    file_row(table, row, key)


@entry
def _refile(table: Array, rows: Array, keys: Array) -> None:
    for index in range(len(rows)):
        row, own = rows[index], table[rows[index]]
        if own.next != NONE:
            head = table[mixed(0, own.key) & (len(table) - 1)]
            if head.first == row:
                head.first = NONE if own.next == row else own.next
            table[own.previous].next, table[own.next].previous = own.next, own.previous
            own.next = NONE
        if index < len(keys):
            file_row(table, row, keys[index])


@entry
def _find(table: Array, keys: Array) -> Array:
    rows = keys[:0]
    for is_counting in range(1, -1, -1):
        count = 0
        for key in keys:
            row = first = first_row(table, key)
            while row != NONE:
                if table[row].key == key:
                    if not is_counting:
                        rows[count] = row
                    count += 1
                row = next_row(table, row, first)
        if is_counting:
            rows = np.empty(count, np.int64)
    return rows


@entry
def first_equal(rows: Array) -> Array:
    """For each row of a table of whole numbers, the first row that is the same."""
    size = 2
    while size < 2 * len(rows):
        size *= 2
    table, firsts = np.empty(size, np.int64), np.empty(len(rows), np.int64)
    for place in range(size):
        table[place] = NONE
    for row in range(len(rows)):
        place = 0
        for column in range(rows.shape[1]):
            place = mixed(place, rows[row, column])
        differs = True
        while differs:
            place = (place + 1) & (size - 1)
            if table[place] == NONE:
                table[place] = row
            firsts[row], differs = table[place], False
            for column in range(rows.shape[1]):
                differs |= rows[row, column] != rows[firsts[row], column]
    return firsts
