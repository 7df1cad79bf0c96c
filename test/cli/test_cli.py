import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from map_clustering_ros import cluster, write_map
from map_clustering_ros.cli import main
from map_clustering_ros.simulation.maps import mesh, town


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_map(cluster(town(150)), "site.json")


def run(capsys, command):
    """The rows that a command prints."""
    assert main(command.split()) == 0
    return {line[:22].strip(): line[22:] for line in capsys.readouterr().out.splitlines()}


def has_colours(path):
    return len(Image.open(path).convert("RGB").getcolors(1 << 24)) > 20


def test_cluster_writes_what_score_rates_alike(capsys, tmp_path):
    settings = "--cluster-size 5 --weights planning"
    printed = run(capsys, f"cluster site.json -o out.json --plot out.png {settings}")
    written = json.loads((tmp_path / "out.json").read_text())
    assert printed["fitness"] == f"{written['fitness']['total']:.4f}"
    assert len(written["clusters"]) == 30
    assert {each["parent"] for each in written["clusters"]} == {
        each["id"] for each in written["levels"][0]
    }
    assert has_colours("out.png")
    rated = run(capsys, f"score site.json out.json {settings}")
    assert (rated["fitness"], rated["disconnected clusters"]) == (printed["fitness"], "none")


def test_score_names_disconnected_clusters(capsys, tmp_path):
    write_map(cluster(mesh(3, 1)), "row.json")
    (tmp_path / "other.json").write_text(
        '{"assignment": {"0": "ends", "1": "middle", "2": "ends"}}'
    )
    assert run(capsys, "score row.json other.json")["disconnected clusters"] == "ends"


def test_replay_reports_latency_and_films_the_discovery(capsys):
    printed = run(capsys, "replay site.json --plot film.gif -o out.csv")
    assert printed["latency"].startswith("median")
    assert printed["reassigned"].endswith("per arrival")
    assert Image.open("film.gif").n_frames == 40


def test_plan_prints_and_draws_the_path(capsys):
    write_map(cluster(mesh(4, 1).renamed({3: "dock"})), "row.json")
    printed = run(capsys, "plan row.json 0 dock --cluster-size 2 --plot plan.png")
    assert (printed["cost"], printed["landmarks"]) == ("3", "0 1 2 dock")
    assert len(printed["clusters"].split()) == 2
    assert has_colours("plan.png")


@pytest.mark.parametrize("landmarks", ["[]", "[[1, 0, 0]]", "[[1, 5, 5], [2, 5, 5]]"])
@pytest.mark.parametrize("command", ["cluster --plot a.png -o a.json", "replay --plot a.gif"])
def test_the_smallest_maps_are_drawn(capsys, tmp_path, landmarks, command):
    (tmp_path / "tiny.json").write_text(f'{{"landmarks": {landmarks}, "routes": []}}')
    assert run(capsys, f"{command} tiny.json")["landmarks"] == str(len(json.loads(landmarks)))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cluster none.json", "none.json: No such file"),
        ("cluster site.json --cluster-size 0", "cluster_size must be"),
        ("cluster site.json --weights 1 2 x", "five numbers"),
        ("cluster site.json -o out.txt", "must end in"),
        ("replay site.json --plot nowhere/a.png", "no folder nowhere"),
        ("plan site.json 0 999", "landmark 999 is not on the map"),
    ],
)
def test_bad_input_gets_one_line(capsys, command, cause):
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def python(code):
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | paths
    )


@pytest.mark.parametrize(
    ("missing", "command", "status", "said"),
    [
        ("rclpy", "cluster site.json", 0, "fitness"),
        ("rclpy", "demo", 2, "needs ROS 2"),
        ("numba", "cluster site.json", 2, "pip install numba"),
        ("numpy", "cluster --help", 0, "--cluster-size"),
    ],
)
@pytest.mark.process
def test_without_a_dependency(missing, command, status, said):
    done = python(
        f"import sys; sys.modules[{missing!r}] = None\n"
        f"from map_clustering_ros.cli import main; sys.exit(main({command.split()}))"
    )
    assert (done.returncode, said in done.stdout + done.stderr) == (status, True), done.stderr
