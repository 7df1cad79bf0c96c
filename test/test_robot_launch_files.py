"""The launch files and configuration of the recorder and the simulation name what exists."""

import re
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from map_clustering_ros.extraction.settings import RecorderSettings
from map_clustering_ros.ros import executables

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", ["place_recorder", "gazebo"])
def test_a_launch_file_names_only_executables_files_and_arguments_that_exist(name):
    text = (ROOT / "launch" / f"{name}.launch.xml").read_text()
    launch = ElementTree.fromstring(text)
    for node in launch.iterfind(".//node[@pkg='map_clustering_ros']"):
        assert callable(getattr(executables, node.get("exec")))
        assert f'"{node.get("exec")} = ' in (ROOT / "setup.py").read_text()
    files = re.findall(r'map_clustering_ros\)/([^"]+)', text)
    files += [f"launch/{file}" for file in re.findall(r'dirname\)/([^"]+)', text)]
    assert all((ROOT / file).is_file() for file in files)
    declared = {argument.get("name") for argument in launch.iterfind("arg")}
    declared |= {variable.get("name") for variable in launch.iter("let")}
    assert set(re.findall(r"\(var (\w+)\)", text)) <= declared


@pytest.mark.parametrize("path", sorted(ROOT.glob("launch/*.xml")), ids=lambda path: path.stem)
def test_a_launch_file_uses_only_what_humble_has_before_1_0_9(path):
    text = path.read_text()
    assert set(re.findall(r"\$\(([\w-]+)", text)) <= {
        "var",
        "env",
        "anon",
        "dirname",
        "find-pkg-share",
    }
    assert "on_exit" not in text


def test_the_recorders_configuration_and_page_have_every_setting():
    config = yaml.safe_load((ROOT / "config" / "place_recorder.yaml").read_text())
    values = config["/**/place_recorder"]["ros__parameters"]
    assert set(values) == set(asdict(RecorderSettings()))
    assert RecorderSettings(**values) == RecorderSettings()
    assert all(
        f"| `{name}`" in (ROOT / "docs" / "place_recorder.md").read_text() for name in values
    )
