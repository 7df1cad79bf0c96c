"""Every Python and shell example of the manual runs. Those that need ROS are in test/ros."""

import re
import shlex
from pathlib import Path

import pytest

from map_clustering_ros import cluster, write_map
from map_clustering_ros.cli import main
from map_clustering_ros.simulation.maps import town

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
        )
        if "rclpy" not in code
    ]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_map(cluster(town(150)), "site.json")


@pytest.mark.parametrize("code", examples("python"))
def test_python(site, code, capsys, tmp_path):
    exec(code, {})
    assert capsys.readouterr().out or len(list(tmp_path.iterdir())) > 1


@pytest.mark.parametrize("code", examples("sh"))
def test_command_line(site, code):
    for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
        assert program == "map-clustering"
        assert arguments[0] == "demo" or main(arguments) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
