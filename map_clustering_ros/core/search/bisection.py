"""Cutting a connected set of landmarks into connected pieces of even size.

A piece is swept from one side so that what has been passed is always connected. Going back through
that order, each landmark joins the ones after it into a branch. Every branch is connected, and so
is the rest of the piece. So one pass prices each subtree of a tree, each straight cut of a mesh.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, Record, record
from map_clustering_ros.core.base.compiled import allocating, inlined, inner
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.fitness import Sums
from map_clustering_ros.core.search.partition import square_length
from map_clustering_ros.core.search.rng import below
from map_clustering_ros.core.search.solution import GROUP, loss_of, set_sums, sums_of
from map_clustering_ros.core.search.window import Window, shape_value, sums_of_site

LINK = record(
    piece=np.int64,  # The first landmark of its piece; NONE outside, and one of the marks below.
    next=np.int64,
    parent=np.int64,  # The landmark that took over its branch.
    root=np.int64,  # A shortcut along `parent`.
    size=np.int64,  # Of the piece, kept at its first landmark.
    parts=np.int64,  # How many clusters that piece is to become.
)

_SWEPT, _BRANCHED = -2, -3
_LOPSIDED = 16  # A cut that takes off less than one part in this many is made in many places.
_MOST_STRIPS, _LEAST_PARTS_IN_STRIP = 8, 512


class Bisection(NamedTuple):
    links: Array  # (size,) LINK
    branches: Array  # (size,) GROUP: the sums of each branch, its exits being the cut
    order: Array  # (size,) the sweep
    heap: Array  # (size + 1,)
    pending: Array  # (size,) a stack of pieces
    finished: Array  # (size,) the pieces that `divide` ends with


@allocating
def new_bisection(size: int) -> Bisection:
    links, rows = np.empty(size, LINK), np.empty((4, size + 1), np.int64)
    for link in links:
        link.piece = NONE
    return Bisection(links, np.empty(size, GROUP), rows[0], rows[1], rows[2], rows[3])


@inlined
def enlist(bisection: Bisection, first: int, landmark: int) -> None:
    """Add a landmark to the piece that starts at `first`, or start that piece with it."""
    head, link = bisection.links[first], bisection.links[landmark]
    if landmark == first:
        head.size, head.next = 0, NONE
    else:
        link.next, head.next = head.next, landmark
    link.piece = first
    head.size += 1


@inner
def divide(
    window: Window, bisection: Bisection, first: int, parts: int, fit: bool, rng: Array
) -> int:
    """Cut an enlisted piece into about `parts`, and with `fit` on until all are in `max_radius`.

    Returns how many pieces `bisection.finished` lists. Their landmarks are no longer enlisted.
    """
    links = bisection.links
    links[first].parts = parts
    bisection.pending[0], pending, finished = first, 1, 0
    while pending > 0:
        pending -= 1
        piece = bisection.pending[pending]
        size, sums = links[piece].size, _sums_of_piece(window, links, piece)
        wanted = min(links[piece].parts, size)
        forced = fit and wanted < 2 and loss_of(window, links, piece, sums, NONE) == math.inf
        if wanted >= 2 or forced:
            _sweep(window, bisection, piece, sums, rng)
            # A piece that outgrows the processor's cache is dear to sweep, so it is cut in strips.
            strips = min(wanted // _LEAST_PARTS_IN_STRIP, _MOST_STRIPS)
            strip_size = size / strips if strips > 2 else math.inf
            branch = _best_branch(window, bisection, sums, max(wanted, 2), strip_size)
            pending = _cut(bisection, size, branch, wanted, strip_size, pending)
            continue
        bisection.finished[finished] = piece
        finished += 1
        while piece != NONE:
            links[piece].piece, piece = NONE, links[piece].next
    return finished


@inner
def _sums_of_piece(window: Window, links: Array, landmark: int) -> Sums:
    sums = fitness.no_sums()
    while landmark != NONE:
        sums = fitness.combined(sums, sums_of_site(window.sites[landmark]), 1.0, 0.0)
        landmark = links[landmark].next
    return sums


@inner
def _direction(
    window: Window, bisection: Bisection, size: int, rng: Array
) -> tuple[float, float, float]:
    """Along one of the piece's routes, as buildings and streets are best cut square to their own.

    Of a few such directions, it is the one in which the piece is longest.
    """
    sites, best, longest = window.sites, (1.0, 0.0, 0.0), 0.0
    for _ in range(2 if size < 200 else 4):
        site = sites[bisection.order[below(rng, size)]]
        other = sites[window.neighbours[site.start + below(rng, site.stop - site.start)]]
        x, y, z = other.x - site.x, other.y - site.y, other.z - site.z
        length, spread = math.sqrt(square_length(x, y, z)) + fitness.TINY, 0.0
        x, y, z = x / length, y / length, z / length
        for index in range(0, size // 2, 1 + size // 32):
            near, far = sites[bisection.order[index]], sites[bisection.order[index + size // 2]]
            spread += abs((far.x - near.x) * x + (far.y - near.y) * y + (far.z - near.z) * z)
        if spread > longest:
            best, longest = (x, y, z), spread
    return best


@inner
def _sweep(window: Window, bisection: Bisection, piece: int, sums: Sums, rng: Array) -> None:
    """Order the piece along a direction, going only by routes from what is already passed."""
    links, order, sites, size = bisection.links, bisection.order, window.sites, int(sums.size)
    landmark = piece
    for index in range(size):
        order[index], landmark = landmark, links[landmark].next
    x, y, z = _direction(window, bisection, size, rng)
    start = piece
    for index in range(size):
        site = sites[order[index]]
        # A heap entry is a height in its upper half and a landmark in its lower; `root` is free.
        height = np.float32(site.x * x + site.y * y + site.z * z).view(np.int32)
        height ^= (height >> 31) & 0x7FFFFFFF  # Floats now sort as integers do.
        links[order[index]].root = height << 32 | order[index]
        if links[order[index]].root < links[start].root:
            start = order[index]

    links[start].piece, bisection.heap[0], waiting = _SWEPT, links[start].root, 1
    for index in range(size):
        order[index] = bisection.heap[0] & 0xFFFFFFFF
        waiting -= 1
        _sink(bisection.heap, waiting)
        site = sites[order[index]]
        for arc in range(site.start, site.stop):
            link = links[window.neighbours[arc]]
            if link.piece == piece:
                link.piece = _SWEPT
                _rise(bisection.heap, waiting, link.root)
                waiting += 1


@inlined
def _rise(heap: Array, place: int, value: int) -> None:
    while place > 0 and heap[(place - 1) >> 1] > value:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = value


@inlined
def _sink(heap: Array, length: int) -> None:
    """Drop the top of a heap that now has `length` entries; its last one is still behind them."""
    place, child = 0, 1
    while child < length:
        child += heap[child + 1] < heap[child]
        heap[place], place, child = heap[child], child, 2 * child + 1
    _rise(heap, place, heap[length])


@inlined
def _is_strip(branch: Record, strip_size: float) -> bool:
    return bool(strip_size <= branch.size <= 2.0 * strip_size)


@inner
def _best_branch(
    window: Window, bisection: Bisection, whole: Sums, parts: int, strip_size: float
) -> int:
    """Build the branches, and return the landmark that closes the best one to cut off.

    A branch that has become a strip joins no other, and beats any that is none.
    """
    links, best, least = bisection.links, NONE, math.inf
    for index in range(int(whole.size) - 1, -1, -1):
        landmark = bisection.order[index]
        link, site = links[landmark], window.sites[landmark]
        link.piece, link.root, link.parent = _BRANCHED, landmark, landmark
        sums, cut = sums_of_site(site), 0.0
        for arc in range(site.start, site.stop):
            root = window.neighbours[arc]
            cut += links[root].piece == _SWEPT
            if links[root].piece == _BRANCHED:
                cut -= 1.0
                while links[root].root != root:
                    links[root].root = links[links[root].root].root
                    root = links[root].root
                if root != landmark and not _is_strip(bisection.branches[root], strip_size):
                    links[root].parent = links[root].root = landmark
                    sums = fitness.combined(sums, sums_of(bisection.branches[root]), 1.0, 0.0)
                    cut += bisection.branches[root].exits
        set_sums(bisection.branches[landmark], sums)
        bisection.branches[landmark].exits = cut
        if index > 0:
            cost = _cost(window, sums_of(bisection.branches[landmark]), whole, parts, least)
            cost = -math.inf if _is_strip(bisection.branches[landmark], strip_size) else cost
            if cost < least:
                best, least = landmark, cost
    return best


@inlined
def _share(size: float, whole: float, parts: int) -> int:
    """How many of the parts a branch of this size gets."""
    return min(max(int(parts * size / whole + 0.5), 1), parts - 1)


@inlined
def _cost(window: Window, branch: Sums, whole: Sums, parts: int, least: float) -> float:
    """What a cut costs. It may stop short of the full figure once that is above `least`."""
    prices, weights = window.prices, window.prices.objective
    share, mean = _share(branch.size, whole.size, parts), whole.size / parts
    evenness = parts / (share * (parts - share))
    surplus = branch.size - share * mean
    # Sizes count even with a weight of 0, or no cut would be better than one around a single leaf.
    size_price = max(weights.parallel_efficiency, 0.05) / mean
    cost = (size_price * surplus * surplus * evenness + prices.cut_route * branch.exits) * evenness
    if parts > 2 or cost >= least:
        return cost
    rest = fitness.combined(whole, branch, -1.0, 0.0)
    ideal = whole.size * (weights.homogeneity + 0.5 * weights.regularity)
    shapes = shape_value(prices, branch) + shape_value(prices, rest)
    return cost + (ideal - shapes - 0.5 * prices.cut_route * whole.exits) * evenness


@inner
def _cut(
    bisection: Bisection, size: int, best: int, parts: int, strip_size: float, pending: int
) -> int:
    """Enlist the branch and the rest as pending pieces, and return the height of that stack.

    Around a hub every branch is small. Then all of them go at once, or the work would be quadratic.
    """
    links, rest, mean = bisection.links, bisection.order[0], size / parts
    largest = bisection.branches[best].size
    lopsided = largest * _LOPSIDED < size and (parts < 2 or parts > _LOPSIDED)
    smallest = 1.0 if parts < 2 else min(largest, mean / 2)
    bisection.pending[pending], bottom = rest, pending
    top = bottom + (size if parts < 2 else parts)
    pending += 1
    enlist(bisection, rest, rest)
    for index in range(1, size):
        landmark = bisection.order[index]
        piece = links[links[landmark].parent].piece
        similar = lopsided and smallest <= bisection.branches[landmark].size <= largest
        is_chosen = landmark == best or _is_strip(bisection.branches[landmark], strip_size)
        if is_chosen or (similar and piece == rest and pending < top):
            piece = bisection.pending[pending] = landmark
            pending += 1
        enlist(bisection, piece, landmark)
    left = max(parts, 2)
    for index in range(bottom + 1, pending):
        head = links[bisection.pending[index]]
        head.parts = _share(float(head.size), float(size), max(parts, 2))
        left -= head.parts
    links[rest].parts = 1 if lopsided and largest < mean / 2 else max(left, 1)
    return pending
