"""If one of these fails, numba has changed what core/base/numba_internals.py relies on."""

import re
from pathlib import Path

import numpy as np
import pytest

from map_clustering_ros.core.base import numba_internals
from map_clustering_ros.core.base.numba_internals import entry_kernel, inner_kernel, trailing_zeros

ROOT = Path(__file__).parents[3]


class Memory(dict):
    load, save = dict.get, dict.__setitem__


def lowest_bit(number):
    if number == 0:
        raise ValueError("no bit is set")
    return np.full(2, trailing_zeros(number))


def test_machine_code_goes_through_the_store():
    store = Memory()
    assert entry_kernel(lowest_bit, store)(8).tolist() == [3, 3]
    assert len(store) == 1, "the dispatcher no longer saves through `_cache`"
    loaded = entry_kernel(lowest_bit, store)
    assert loaded(32).tolist() == [5, 5]
    assert not loaded.stats.cache_misses, "the dispatcher no longer loads through `_cache`"
    with pytest.raises(ValueError, match="no bit"):
        loaded(0)


def test_environments_come_last_in_a_reduced_result():
    kernel = entry_kernel(lambda: 1, Memory())
    kernel()
    (result,) = kernel.overloads.values()
    assert [environment.consts for environment in result._reduce()[-1]] == [[]]


def test_the_options_of_inner_kernels_have_their_effect():
    callee = inner_kernel(lambda size: np.ones(size)[0], allocates=True, inline=True)
    assert entry_kernel(lambda: callee(2), Memory())() == 1
    (result,) = callee.overloads.values()
    code = str(result.library._get_module_for_linking())
    assert "define " not in result.library.get_llvm_str(), "it gets machine code of its own"
    assert "PyArg_UnpackTuple" not in code, "no_cpython_wrapper"
    assert not re.search(r"define .*@\"?cfunc\.", code), "no_cfunc_wrapper"
    assert "alwaysinline" in code, "forceinline"


def test_an_inner_kernel_is_compiled_once_for_all_constants():
    callee = inner_kernel(lambda number: number + 1, allocates=False)
    assert entry_kernel(lambda: callee(2) * callee(3), Memory())() == 12
    assert len(callee.overloads) == 1, "`get_call_template` no longer chooses the signature"


def test_an_inner_kernel_has_no_reference_counting():
    callee = inner_kernel(lambda values: values, allocates=False)
    callee.compile((numba_internals.numba.int64[:],))
    (code,) = callee.inspect_llvm().values()
    assert "NRT_incref" not in code, "_nrt"


def test_a_loaded_kernel_can_be_linked_into_a_new_one():
    store = Memory()
    entry_kernel(lowest_bit, store)(8)
    loaded = entry_kernel(lowest_bit, store)
    assert entry_kernel(lambda: loaded(4).sum(), Memory())() == 4


def test_the_target_names_the_cpu():
    from llvmlite.binding import get_host_cpu_name

    cpu = numba_internals.numba.config.CPU_NAME or get_host_cpu_name()
    assert cpu in numba_internals.target()


def test_no_other_module_imports_numba():
    sources = (ROOT / "map_clustering_ros").rglob("*.py")
    imports = re.compile(r"^\s*(from|import) (numba|llvmlite)\b", re.MULTILINE)
    assert [s.name for s in sources if imports.search(s.read_text())] == ["numba_internals.py"]


def test_the_manual_installs_a_numba_that_is_tested():
    bound = re.search(r'"numba>=[\d.]+,(<[\d.]+)"', (ROOT / "setup.py").read_text())[1]
    assert f'"numba{bound}"' in (ROOT / "docs/install.md").read_text()
