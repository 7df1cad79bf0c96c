"""Opening and replacing files, with errors that name them."""

import gc
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from map_clustering_ros.core.base.errors import MapError

MAX_FILE_BYTES = 2**30


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Whatever goes wrong with a file becomes one line that starts with its name."""
    try:
        yield Path(path).expanduser()
    except OSError as error:
        raise MapError(f"{path}: {error.strerror or error}") from None
    except UnicodeError as error:
        raise MapError(f"{path}: save it as UTF-8 text ({error})") from None
    except MapError as error:
        raise MapError(f"{path}: {error}") from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A document is millions of containers: searching them for cycles doubles the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Path]:
    with naming(path) as file:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise MapError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
        with _collector_paused():
            yield file


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary file to write, which then takes the place of `path` in one step."""
    with naming(path) as file:
        file = file.resolve()
        temporary = file.with_name(f".{secrets.token_hex(4)}{file.suffix}")
        try:
            with _collector_paused():
                yield temporary
            with temporary.open("rb") as written:
                os.fsync(written.fileno())
            if file.exists():
                temporary.chmod(file.stat().st_mode)
            temporary.replace(file)
        finally:
            temporary.unlink(missing_ok=True)
