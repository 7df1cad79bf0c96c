"""Real Gazebo, the built-in bridge and both nodes. `make test-sim` runs these."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import networkx as nx
import pytest
import rclpy
import yaml
from matplotlib.image import imread
from shapely.geometry import LineString

from map_clustering_ros.core.batch import scored
from map_clustering_ros.formats import read_assignment, read_map
from map_clustering_ros.ros.demo import private_network
from map_clustering_ros.ros.gazebo.run import GazeboRun
from map_clustering_ros.simulation.floor_plan import cell_at, read_floor_plan

ROOT = Path(__file__).parents[2]
WORLD, CONFIG = ROOT / "worlds" / "flat.txt", ROOT / "config" / "gazebo.yaml"
PLAN = read_floor_plan(WORLD)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with private_network(), GazeboRun(str(WORLD), str(CONFIG), 2, folder) as run:
        run.start()
        assert list(run.tour())[-1] == 1
        node = rclpy.create_node("topics")
        time.sleep(3)
        run.topics = {
            name.split("/")[-1]: kinds for name, kinds in node.get_topic_names_and_types()
        }
        node.destroy_node()
    return run


@pytest.fixture(scope="module")
def graph(run):
    saved = read_map(run.state_file)
    return scored(saved, read_assignment(run.state_file, saved)).to_networkx()


def test_the_robot_reaches_every_room_and_leaves_places_in_it(run, graph):
    assert len(PLAN.rooms) == 4
    for points in (run.trail, [position for _, position in graph.nodes("pos")]):
        cells = set(map(cell_at, points))
        assert all(room & cells for room in PLAN.rooms)


def test_no_route_crosses_a_wall_though_places_are_near_across_them(graph):
    at, walls = graph.nodes("pos"), PLAN.wall_shapes()

    def is_walled(a, b):
        return any(LineString([at[a][:2], at[b][:2]]).intersects(wall) for wall in walls)

    assert not [route for route in graph.edges if is_walled(*route)]
    assert any(is_walled(*pair) for pair in nx.geometric_edges(graph, 1.8))


def test_the_laser_adds_routes_that_were_not_driven(run, graph):
    at, driven = graph.nodes("pos"), LineString(run.trail).buffer(0.3)
    assert any(not driven.contains(LineString([at[a][:2], at[b][:2]])) for a, b in graph.edges)


def test_there_are_several_clusters_and_each_is_connected(run, graph):
    assert nx.is_connected(graph)
    clusters = nx.utils.groups(run.assignments.cluster_of)
    assert len(clusters) >= 3
    assert set(run.assignments.cluster_of) == set(graph)
    assert all(nx.is_connected(graph.subgraph(members)) for members in clusters.values())


def test_every_process_ends_cleanly(run):
    assert len(run.processes) == 5
    for name, process in run.processes.items():
        log = run.log_of(name).read_text()
        assert process.returncode == 0, log
        assert "Traceback" not in log
        assert "there is no setting" not in log


def test_the_configuration_for_ros_gz_bridge_has_the_built_in_bridges_topics(run):
    entries = yaml.safe_load((ROOT / "config" / "ros_gz_bridge.yaml").read_text())
    assert len(entries) == 4
    for entry in entries:
        assert run.topics[entry["ros_topic_name"].lstrip("/")] == [entry["ros_type_name"]]


def simulate(folder, world):
    command = [sys.executable, "-m", "map_clustering_ros.cli.simulate", world, "--runs", folder]
    command += ["--params-file", CONFIG, "--plot", folder / "sim.png", "--real-time-factor", "2"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)


def is_running(pid):
    with suppress(FileNotFoundError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_the_command_draws_a_picture(tmp_path):
    (tmp_path / "a <b> & c.txt").write_text("######\n#R...#\n######")
    with simulate(tmp_path, tmp_path / "a <b> & c.txt") as process:
        assert "100% of the tour" in process.communicate()[0]
    assert process.returncode == 0
    assert imread(tmp_path / "sim.png").std() > 0.05


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interruption_leaves_no_process(tmp_path, number, status):
    with simulate(tmp_path, WORLD) as process:
        assert any("of the tour" in line for line in process.stdout)
        family = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(process.pid)]).split()
        os.killpg(process.pid, number)
        assert process.wait(60) == status
    assert len(family) == 5
    deadline = time.monotonic() + 10
    while any(is_running(int(pid)) for pid in family):
        assert time.monotonic() < deadline
        time.sleep(0.1)
