"""A dependency that is missing or broken is named in one line, with the cause."""

import os
import subprocess
import sys

import pytest

from map_clustering_ros.core.base.dependencies import explained_imports

LIBRARY = """
try:
    from map_clustering_ros import cluster
except ImportError as error:
    raise SystemExit(error)
"""
COMMAND = "from map_clustering_ros.cli import main; raise SystemExit(main(['cluster', 'a.json']))"


def run(code, folder, module, source):
    """Run `code` where `module` is replaced by `source`."""
    (folder / f"{module}.py").write_text(source)
    paths = {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)


@pytest.mark.parametrize(("code", "status"), [(LIBRARY, 1), (COMMAND, 2)], ids=["library", "cli"])
@pytest.mark.parametrize(
    ("module", "source", "said"),
    [
        ("numba", "raise ModuleNotFoundError(name='numba')", "pip install numba"),
        ("numba", "import os; os.types", "numba: AttributeError: module 'os' has no attribute"),
        ("llvmlite", "raise OSError('no\\nlibrary')", "llvmlite: OSError: no library"),
        ("numpy", "import its_core", "numpy: ModuleNotFoundError: No module named 'its_core'"),
    ],
)
def test_the_cause_is_named(tmp_path, code, status, module, source, said):
    done = run(code, tmp_path, module, source)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, said in line) == (status, True), line


@pytest.mark.parametrize("before", ["", "import coverage"])
def test_an_old_coverage_does_no_harm_and_stays_importable(tmp_path, before):
    done = run(f"{before}\n{LIBRARY}\nimport coverage; coverage.old", tmp_path, "coverage", "old=1")
    assert (done.returncode, done.stderr) == (0, "")


def test_other_errors_pass_unchanged():
    with pytest.raises(KeyError), explained_imports():
        raise KeyError
