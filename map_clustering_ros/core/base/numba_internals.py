"""All that is used of numba beyond its documented interface, each with its reason.

setup.py bounds numba to the versions on which test_numba_internals.py passes.
"""

import gc
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, Protocol

from map_clustering_ros.core.base.dependencies import explained_imports


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    loaded = sys.modules.get(module)
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[module]
        if loaded:
            sys.modules[module] = loaded


# numba imports coverage if it is there, and fails on the version that Ubuntu 24.04 has.
with explained_imports(), _hidden("coverage"):
    import llvmlite
    import numba
    from llvmlite.binding import Linkage, add_symbol, parse_assembly, parse_bitcode
    from numba.core.caching import NullCache
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler, CompileResult
    from numba.core.registry import cpu_target
    from numba.core.runtime import _nrt_python
    from numba.core.serialize import dumps

    # One instruction, for which numba has no public name.
    from numba.cpython.unsafe.numbers import trailing_zeros as trailing_zeros

_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True}


class Store(Protocol):
    """Where one kernel's machine code is kept, by the types of its arguments."""

    def load(self, signature: str) -> bytes | None: ...

    def save(self, signature: str, code: bytes) -> None: ...


def users_cache_folder() -> str:
    """NUMBA_CACHE_DIR, or nothing."""
    return numba.config.CACHE_DIR


def target() -> str:
    """What machine code depends on besides its source: the compiler, and the CPU's features."""
    cpu = cpu_target.target_context.codegen().magic_tuple()
    return f"{numba.__version__} {llvmlite.__version__} {cpu} {numba.config.BOUNDSCHECK}"


def inner_kernel(function: Callable[..., Any], *, allocates: bool, inline: bool = False) -> Any:
    """Leaving out the wrapper for Python halves compilation, and `_nrt` is reference counting."""
    options = {"no_cpython_wrapper": True, "_nrt": allocates, "forceinline": inline}
    kernel = numba.njit(function, pipeline_class=_InnerCompiler, **options, **_COMMON)
    # numba would compile it again for each constant that a caller passes.
    template = kernel.get_call_template
    kernel.get_call_template = lambda types, named: template(
        tuple(map(numba.types.unliteral, types)), named
    )
    return kernel


class _InnerCompiler(Compiler):
    def __init__(self, typing: Any, context: Any, _: None, *rest: Any) -> None:
        super().__init__(typing, context, _InnerLibrary(context.codegen(), "inner"), *rest)


class _InnerLibrary(JITCodeLibrary):
    """Code that is only ever linked into entries, which optimize all of theirs once more.

    numba would optimize it and make machine code of it at every level of calls.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        self._shared_module: Any = self._final_module
        for function in self._shared_module.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr
        # Only the variables that numba stores its environments in have to exist.
        stored = (str(each) for each in self._final_module.global_variables if "Env" in each.name)
        self._final_module: Any = parse_assembly("\n".join(stored))


def entry_kernel(function: Callable[..., Any], store: Store) -> Any:
    """numba's own cache runs damaged files, cannot be read-only, and misses edits to callees."""
    kernel = numba.njit(function, nogil=True, **_COMMON)
    kernel._cache = _Cache(store)
    kernel.compile = _without_collection()(kernel.compile)
    return kernel


@contextmanager
def _without_collection() -> Iterator[None]:
    """A seventh of the compilation would go to searching the compiler's objects for garbage."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@cache
def _register_allocator() -> None:
    """All that machine code needs of numba's start-up. A later compilation does the rest.

    numba's own cache would load the whole compiler, SciPy's BLAS and LLVM's optimizer.
    """
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _Cache(NullCache):
    def __init__(self, store: Store) -> None:
        self._store = store

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self._store.load(str(signature))
        if code is None:
            return None
        _register_allocator()
        parts = pickle.loads(code)
        result = CompileResult._rebuild(context, *parts)
        # The parsed bitcode is many times the machine code, and serves only to compile a caller.
        _name, _kind, (_machine_code, bitcode) = parts[0]
        result.library._shared_module = None
        result.library._get_module_for_linking = partial(parse_bitcode, bitcode)
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Addresses, which hold in this process only.
            return
        *parts, environments = result._reduce()
        # Loading a callee's environment imports its module, and so the compiler after all.
        # Only those that hold Python objects are ever read.
        used = tuple(environment for environment in environments if environment.consts)
        self._store.save(str(signature), dumps((*parts, used)))
