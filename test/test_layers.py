"""Imports point towards `core`, and only `ros` needs ROS."""

import ast
import re
from pathlib import Path

import pytest

import map_clustering_ros

PACKAGE = Path(map_clustering_ros.__file__).parent
MAY_IMPORT = {
    "core": set(),
    "formats": {"core"},
    "live": {"core", "formats"},
    "plotting": {"core", "formats"},
    "robot": {"core", "formats"},
    "simulation": {"core", "formats", "plotting", "robot"},
}


def imports_of(folder):
    for source in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it_and_nothing_of_ros(layer):
    modules = set(imports_of(layer))
    ours = {f"{module}.".split(".")[1] for module in modules if module.startswith(PACKAGE.name)}
    assert ours <= MAY_IMPORT[layer] | {layer}
    assert not [module for module in modules if re.match(r"rcl|\w+_(msgs|srvs)", module)]


def test_the_manifest_has_the_packages_version():
    manifest = (Path(__file__).parents[1] / "package.xml").read_text()
    assert f"<version>{map_clustering_ros.__version__}</version>" in manifest
