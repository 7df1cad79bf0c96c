"""One line that says which dependency is missing or broken, and why."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGE = "map_clustering_ros"
_PIP_NAMES = {
    "PIL": "pillow",
    **{n: n for n in ("matplotlib", "networkx", "numba", "numpy", "scipy", "shapely", "tqdm")},
}


@contextmanager
def explained_imports() -> Iterator[None]:
    """Turn whatever a dependency raises while it is imported into an ImportError of one line."""
    try:
        yield
    except Exception as error:
        imported = _being_imported(error)
        if str(error).startswith(_PACKAGE) or not (imported or isinstance(error, ImportError)):
            raise
        name = error.name if isinstance(error, ImportError) else None
        if isinstance(error, ModuleNotFoundError) and name in _PIP_NAMES:
            command = f"{sys.executable} -m pip install {_PIP_NAMES[name]}"
            text = f"{_PACKAGE} needs {name}. Install it with: {command}"
            raise ModuleNotFoundError(text, name=name) from error
        name = imported or name or "a dependency"
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ImportError(f"{_PACKAGE} cannot import {name}: {cause}", name=name) from error


def _being_imported(error: Exception) -> str | None:
    """The innermost other package whose import the error broke off."""
    packages = [
        frame.f_globals.get("__name__", "").partition(".")[0]
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    others = [name for name in packages if name not in (_PACKAGE, "__main__")]
    return others[-1] if others else None
