"""Every executable answers --help, and starts nothing for it."""

import re
import sys
from pathlib import Path

import pytest

from map_clustering_ros.extraction.settings import RecorderSettings
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros import executables
from map_clustering_ros.ros.gazebo.settings import TourSettings
from map_clustering_ros.ros.map_publisher.settings import PublisherSettings

NAMES = re.findall(r"executables:(\w+)", (Path(__file__).parents[1] / "setup.py").read_text())
PARAMETERS = {
    "map_clustering_node": NodeSettings.rules(),
    "map_publisher": PublisherSettings.rules(),
    "place_recorder": RecorderSettings.rules(),
    "tour_driver": TourSettings.rules(),
}


@pytest.mark.parametrize("arguments", [["--help"], ["-h"], ["--ros-args", "-p", "a:=1", "--help"]])
@pytest.mark.parametrize("name", NAMES)
def test_help_lists_the_parameters(name, arguments, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    monkeypatch.setattr(executables, "run_node", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match=r"^0$"):
        getattr(executables, name)()
    text = capsys.readouterr().out
    assert text.startswith(f"usage: {name} ")
    assert re.findall(r"^  (\w+):=", text, re.MULTILINE) == list(PARAMETERS.get(name, ()))
