"""How kernels are compiled and cached.

`inner` and `allocating` kernels can be called by other kernels only, which halves compilation.
An `entry` is called from Python. It releases the GIL, and its machine code is kept on disk.
"""

import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from map_clustering_ros.core.base import numba_internals
from map_clustering_ros.core.base.errors import InputError

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Makes a stored 32-bit index an integer like any other, so that callees are compiled only once.
widened = cast(Callable[[Any], int], np.int64)
trailing_zeros = cast(Callable[[Any], int], numba_internals.trailing_zeros)

_PACKAGE = Path(__file__).parents[2]
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_listener: ContextVar[Callable[[], None]] = ContextVar("listener", default=lambda: None)
_installing = ContextVar("installing", default=False)


def inner(function: Kernel) -> Kernel:
    """A kernel that allocates nothing, and so pays for no reference counting."""
    return cast(Kernel, numba_internals.inner_kernel(function, allocates=False))


def inlined(function: Kernel) -> Kernel:
    """An `inner` kernel of a hot loop, where passing its arrays would cost more than its work."""
    return cast(Kernel, numba_internals.inner_kernel(function, allocates=False, inline=True))


def allocating(function: Kernel) -> Kernel:
    """A kernel that makes arrays."""
    return cast(Kernel, numba_internals.inner_kernel(function, allocates=True))


def entry(function: Kernel) -> Kernel:
    """A kernel for Python to call. If no cache has it or takes it, it is compiled on each run."""
    return cast(Kernel, numba_internals.entry_kernel(function, _KernelFile(function)))


def is_cached(work: Callable[[], object] | None = None) -> bool:
    """Whether `work` needs no compilation. It is run, up to the first kernel that would.

    Without `work`: whether there is machine code for this CPU, and none of it is damaged.
    """
    if work is None:
        names = {path.name for folder in _folders() for path in _files_in(folder)}
        return bool(names) and all(any(_read(f / name) for f in _folders()) for name in names)

    def refuse() -> None:
        raise _NotCachedError

    previous = _listener.set(refuse)
    try:
        work()
    except _NotCachedError:
        return False
    finally:
        _listener.reset(previous)
    return True


def before_compilation(listener: Callable[[], None]) -> None:
    """Call `listener` whenever this thread is about to compile an entry."""
    _listener.set(listener)


def install(work: Callable[[], object]) -> Path:
    """Keep the kernels that `work` is first to call inside the package, for all of its users."""
    folder = _folders()[0]
    previous = _installing.set(True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        work()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    finally:
        _installing.reset(previous)
    return folder


class _NotCachedError(Exception):
    pass


class _KernelFile:
    """An entry's machine code for each signature: one file, behind a checksum."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}.kernel"

    def load(self, signature: str) -> bytes | None:
        for folder in _folders():
            if code := _read(folder / self._name).get(signature):
                if _installing.get() and folder != _folders()[0]:
                    self.save(signature, code)
                return code
        _listener.get()()
        return None

    def save(self, signature: str, code: bytes) -> None:
        installed, own = _folders()
        if _installing.get():
            _write(installed / self._name, signature, code)
        else:
            with suppress(OSError):  # A full or read-only disk must not stop a robot.
                _write(own / self._name, signature, code)


def _files_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.glob("*.kernel"))
    return []


def _read(path: Path) -> dict[str, bytes]:
    with suppress(OSError):
        content = path.read_bytes()
        checksum, body = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if hashlib.sha256(body).digest() == checksum:
            return pickle.loads(body)
    return {}


def _write(path: Path, signature: str, code: bytes) -> None:
    body = pickle.dumps(_read(path) | {signature: code})
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(hashlib.sha256(body).digest() + body)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _folders() -> tuple[Path, Path]:
    """The installation's cache and the user's, named after all that machine code depends on."""
    versions = f"{sys.version} {np.__version__} {numba_internals.target()}"
    name = hashlib.sha256(versions.encode() + _SOURCES).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    own = Path(numba_internals.users_cache_folder() or home, _PACKAGE.name, name)
    return _PACKAGE / "__pycache__" / name, own


def _digest_of_sources() -> bytes:
    """Of the modules with kernels, and those from which they take constants and tuples."""
    modules = {
        ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts): path.read_bytes()
        for path in _PACKAGE.rglob("*.py")
    }
    names = {__name__, numba_internals.__name__}
    for name, text in modules.items():
        if re.search(rb"base\.compiled import [(\w\s,]*(allocating|entry|inlined|inner)", text):
            names |= {name, *re.findall(r"^from (\S+) import", text.decode(), re.MULTILINE)}
    return hashlib.sha256(b"".join(modules.get(name, b"") for name in sorted(names))).digest()


# Read at once, since an upgrade may replace the files while this process runs.
_SOURCES = _digest_of_sources()
