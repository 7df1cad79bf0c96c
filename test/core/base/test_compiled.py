"""The cache of machine code, on tiny kernels in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import map_clustering_ros

KERNELS = """
import numpy as np
from map_clustering_ros.core.base.compiled import allocating, entry
from map_clustering_ros.tiny_constants import STEP

@allocating
def ramp(size):
    return np.arange(size) * STEP

@entry
def first(size):
    return ramp(size).sum()

@entry
def second(size):
    return first(size) + 1

def work():
    return first(4), second(4)
"""
PRELUDE = """
import sys
from map_clustering_ros.core.base.compiled import before_compilation, is_cached
from map_clustering_ros.tiny import first, second, work
"""
REPORT = "print(is_cached(work), *work())"
COMPILE = """
from map_clustering_ros.cli import main
from map_clustering_ros.core import clusterer
clusterer.warm_up = work
sys.exit(main(["compile"]))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"


class Site:
    """An installation and a home."""

    def __init__(self, folder):
        self.folder = folder
        self.package = folder / "map_clustering_ros"
        self.cache = folder / "cache"

    def run(self, code=REPORT, status=0, **variables):
        own = {"XDG_CACHE_HOME": str(self.cache), "NUMBA_CACHE_DIR": "", **variables}
        command = [sys.executable, "-c", PRELUDE + code]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | own, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return (done.stderr + done.stdout).strip()

    def file(self, kernel):
        (path,) = self.folder.rglob(f"*.{kernel}.kernel")
        return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("original"))
    source = Path(map_clustering_ros.__file__).parent
    shutil.copytree(source, site.package, ignore=shutil.ignore_patterns("__pycache__"))
    (site.package / "tiny.py").write_text(KERNELS)
    (site.package / "tiny_constants.py").write_text("STEP = 1")
    assert site.run("print(is_cached());" + REPORT) == "False\nFalse 6 7"
    return site


@pytest.fixture
def site(original, tmp_path):
    """With a filled cache, which was made at another path."""
    shutil.copytree(original.folder, tmp_path, dirs_exist_ok=True)
    return Site(tmp_path)


def test_cached_kernels_load_without_the_compiler_which_still_works_afterwards(site):
    heavy = "print({'numba.np.arraymath', 'scipy.linalg', 'coverage'} & set(sys.modules))"
    code = f"{REPORT}; {heavy}; import numpy; print(second(numpy.int8(5)))"
    assert site.run(code) == "True 6 7\nset()\n11"


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="emptied"),
        pytest.param(lambda data: data[: len(data) // 2], id="halved"),
        pytest.param(lambda data: data[:4096] + bytes(4096) + data[8192:], id="zeroed"),
    ],
)
def test_a_damaged_file_is_compiled_again_and_mended(site, damage):
    path = site.file("second")
    path.write_bytes(damage(path.read_bytes()))
    assert site.run("print(is_cached());" + REPORT) == "False\nFalse 6 7"
    assert site.run("print(is_cached());" + REPORT) == "True\nTrue 6 7"


def test_a_partial_cache_is_announced_once_and_only_when_it_matters(site):
    site.file("second").unlink()
    code = """
from map_clustering_ros.cli.report import announce_compilation
announce_compilation()
print(first(4), is_cached(work), file=sys.stderr)
print(second(4), second(4.0), file=sys.stderr)
"""
    before, announcement, after = site.run(code).splitlines()
    assert (before, announcement.split()[0], after) == ("6 False", "Compiling", "7 7.0")


def test_a_cache_from_another_cpu_does_not_count(site):
    code = "print(is_cached(), is_cached(work))"
    assert site.run(code, NUMBA_CPU_NAME="generic") == "False False"


@pytest.mark.parametrize(
    ("module", "cached"), [("tiny.py", False), ("tiny_constants.py", False), ("__main__.py", True)]
)
def test_only_an_edit_that_can_reach_a_kernel_outdates_the_cache(site, module, cached):
    with (site.package / module).open("a") as source:
        source.write("\nSTEP = 2\n")
    assert site.run("print(is_cached(work))") == str(cached)


def test_a_disk_that_takes_nothing_is_still_read(site):
    site.file("second").unlink()
    code = "print(is_cached(lambda: first(4)));" + REPORT
    assert site.run(FULL_DISK + code) == "True\nFalse 6 7"
    assert [path for path in site.cache.rglob("*") if path.is_file()] == [site.file("first")]


def test_a_cache_folder_that_cannot_be_made(site):
    assert site.run(XDG_CACHE_HOME=str(site.package / "tiny.py")) == "False 6 7"


def test_the_compile_command_serves_every_home(site):
    site.file("second").unlink()  # One kernel is copied from the user's cache, and one compiled.
    assert str(site.package) in site.run(COMPILE)
    assert site.run(FULL_DISK + REPORT, XDG_CACHE_HOME=str(site.folder / "other")) == "True 6 7"


def test_the_compile_command_fails_if_it_cannot_write(site):
    (line,) = site.run(FULL_DISK + COMPILE, status=2).splitlines()
    assert f"cannot write to {site.package}" in line
