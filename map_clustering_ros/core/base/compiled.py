"""How kernels are compiled and cached.

`inner` and `allocating` kernels can be called by other kernels only, which halves compilation.
An `entry` is called from Python. It releases the GIL, and its machine code is kept on disk.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

try:
    import numba
    from numba.core.caching import FunctionCache
    from numba.cpython.unsafe.numbers import trailing_zeros as trailing_zeros
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"map_clustering_ros needs numba. Install it with: {sys.executable} -m pip install numba",
        name="numba",
    ) from error

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Makes a stored 32-bit index an integer like any other, so that callees are compiled only once.
widened = cast(Callable[[Any], int], np.int64)

_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    # numba notices edits to a kernel's own file only, so the folder is named after all of them.
    digest = hashlib.sha256(f"{numba.__version__} {sys.version} {__file__}".encode())
    for source in sorted(Path(__file__).parents[2].rglob("*.py")):
        text = source.read_bytes()
        if b"base.compiled import" in text or source == Path(__file__):
            digest.update(text)
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(numba.config.CACHE_DIR or home, "map_clustering_ros", digest.hexdigest()[:16])


CACHE_FOLDER = _cache_folder()
with suppress(OSError):
    CACHE_FOLDER.mkdir(parents=True, exist_ok=True)


class _Cache(FunctionCache):
    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):  # A full disk must not stop a robot.
            super().save_overload(*arguments)


def is_cached() -> bool:
    """Whether an earlier run has left machine code for the search."""
    return any(CACHE_FOLDER.glob("*/memetic.*.nbc"))


def inner(function: Kernel) -> Kernel:
    """A kernel that allocates nothing, and so pays for no reference counting."""
    return cast(Kernel, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_COMMON))


def inlined(function: Kernel) -> Kernel:
    """An `inner` kernel of a hot loop, where passing its arrays would cost more than its work."""
    options = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True, **_COMMON}
    return cast(Kernel, numba.njit(function, **options))


def allocating(function: Kernel) -> Kernel:
    """A kernel that makes arrays."""
    return cast(Kernel, numba.njit(function, no_cpython_wrapper=True, _nrt=True, **_COMMON))


def entry(function: Kernel) -> Kernel:
    """A kernel for Python to call. Without a writable cache folder it is compiled on each run."""
    kernel = numba.njit(function, nogil=True, **_COMMON)
    if os.access(CACHE_FOLDER, os.W_OK):
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
        kernel._cache = _Cache(function)
        numba.config.CACHE_DIR = users_folder
    return cast(Kernel, kernel)
