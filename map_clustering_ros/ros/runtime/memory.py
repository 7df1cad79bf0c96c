"""Telling glibc's allocator what a node needs. Other C libraries have neither call."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_REUSED_BYTES = 16 << 20


def reuse_large_blocks() -> None:
    """Each copy of a snapshot would else get fresh pages, which costs more than reading it."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _REUSED_BYTES)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2 * _REUSED_BYTES)


def return_free_memory() -> None:
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
