"""Comparing a report with what is known, so that Python sees only what differs."""

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inlined, widened
from map_clustering_ros.core.graph.buckets import first_equal, first_row, next_row
from map_clustering_ros.formats.state_tables import LANDMARK, LINE, ONE_WAY, TWO_WAY
from map_clustering_ros.live_map.reports import CLEAR, GIVEN, GONE, KEPT

# What becomes of an item.
OVERRULED, SAME, MOVED, DRAWN, NEW = range(5)
EVERY_SOURCE = -2  # The source of a DELETEALL without a namespace, and of a DELETE by text.


def subject(kind: int, source: int, start: int, end: int) -> int:
    """A key that all claims on one landmark share, or on the routes between two."""
    if kind == LINE:
        return ~(source << 32) ^ start
    return (start << 32) + end if start < end else (end << 32) + start


_subject = inlined(subject)


@entry
def subjects_of(claims: Array) -> Array:
    keys = np.empty(len(claims), np.int64)
    for row in range(len(claims)):
        claim = claims[row]
        keys[row] = _subject(
            widened(claim.kind), widened(claim.source), widened(claim.start), widened(claim.end)
        )
    return keys


@entry
def compare(
    items: Array,
    positions: Array,
    sources: Array,
    clears_all: int,
    claims: Array,
    index: Array,
    known_positions: Array,
) -> tuple[Array, Array, int]:
    """For each item its source's claim or NONE, and what becomes of it; and those as bits.

    `clears_all` is the last item that clears every namespace, or NONE.
    """
    rows, fates, seen = np.empty(len(items), np.int64), _overruled(items, sources, clears_all), 0
    for number in range(len(items)):
        item, rows[number] = items[number], NONE
        if fates[number] == OVERRULED:
            continue
        kind, source = widened(item.kind), sources[item.namespace]
        row = first = first_row(
            index, _subject(kind, source, widened(item.start), widened(item.end))
        )
        while row != NONE:
            claim = claims[row]
            is_same = claim.start == item.start and claim.end == item.end
            if is_same and claim.source == source and claim.kind == kind:
                break
            row = next_row(index, row, first)
        rows[number] = row
        if kind == CLEAR or item.verdict == KEPT:
            continue
        if row == NONE or item.verdict == GONE:
            fates[number] = NEW
        elif item.verdict == GIVEN and kind == LINE:
            fates[number] = DRAWN
        elif item.verdict == GIVEN and kind == LANDMARK:
            slot = claims[row].slot
            for axis in range(3):
                if slot == NONE or known_positions[slot, axis] != positions[number, axis]:
                    fates[number] = NEW if slot == NONE else MOVED
        seen |= 1 << fates[number]
    return rows, fates, seen


@allocating
def _overruled(items: Array, sources: Array, clears_all: int) -> Array:
    """OVERRULED where a later item has the last word, and else SAME."""
    count = len(items)
    # What each says, from the last one back. Then for each the two sayings that would undo it.
    keys = np.empty((3 * count, 4), np.int64)
    for number in range(count):
        item = items[number]
        source, is_route = sources[item.namespace], item.kind == TWO_WAY or item.kind == ONE_WAY
        own, deleted, cleared = count - 1 - number, count + number, 2 * count + number
        keys[own, 0] = EVERY_SOURCE if is_route and item.verdict == GONE else source
        keys[deleted, 0], keys[cleared, 0] = EVERY_SOURCE, source
        keys[own, 1] = item.kind if item.verdict <= GONE else NONE - number
        keys[deleted, 1], keys[cleared, 1] = item.kind, CLEAR
        keys[own, 2] = keys[deleted, 2] = item.start
        keys[own, 3] = keys[deleted, 3] = item.end
        keys[cleared, 2] = keys[cleared, 3] = 0
    firsts, fates = first_equal(keys), np.empty(count, np.int64)
    for number in range(count):
        own = count - 1 - number
        latest = min(firsts[own], firsts[count + number])
        is_cleared = number < clears_all or firsts[2 * count + number] < own
        is_overruled = latest < own or (is_cleared and keys[own, 0] != EVERY_SOURCE)
        fates[number] = OVERRULED if is_overruled else SAME
    return fates
