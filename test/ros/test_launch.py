"""The launch files, the shipped parameters, the demo and the manual's ROS examples."""

import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict

import pytest
import yaml
from drawing import slam_snapshot
from harness import ROOT, Process
from launching import launch
from PIL import Image
from visualization_msgs.msg import MarkerArray

from map_clustering_ros import cluster, read_map, write_map
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros.discoveries import discovery_publisher
from map_clustering_ros.simulation.maps import town

MANUAL = (ROOT / "docs/node.md").read_text()


def test_the_shipped_parameters_are_the_defaults_and_all_are_documented():
    shipped = yaml.safe_load((ROOT / "config/map_clustering.yaml").read_text())
    values = shipped["/**/map_clustering"]["ros__parameters"]
    assert NodeSettings().changed(**values) == NodeSettings()
    unset = {"state_file", "run_name", "namespaces", "place_radius"}
    assert asdict(NodeSettings()).keys() - values.keys() == unset
    tables = MANUAL + (ROOT / "docs/fitness.md").read_text()
    assert all(f"| `{name}` |" in tables for name in NodeSettings.rules())


def test_a_respawn_finds_its_file_and_a_new_launch_does_not(stage, client):
    slam = discovery_publisher(stage.node, "slam_toolbox/graph_visualization")
    slam.publish(MarkerArray(markers=slam_snapshot(town(60))))
    ((executable, ros_arguments),) = launch(stage, "slam_toolbox.launch.xml")
    stage.until(lambda: len(client.cluster_of) == 60)
    stage.node.destroy_publisher(slam)
    (path,) = stage.folder.glob("map_clustering/*.db")

    for start, said in [
        (lambda: stage.start(executable, *ros_arguments), f"Resuming from {path}"),
        (lambda: launch(stage, "map_clustering.launch.xml"), "Recording to"),
        (
            lambda: launch(stage, "map_clustering.launch.xml", state_file=path),
            f"Resuming from {path}",
        ),
    ]:
        stage.processes[-1].kill()
        start()
        stage.until(lambda: said in stage.processes[-1].log)  # noqa: B023
    assert len(read_map(path)) == 60


def test_the_demo_launch_file_plays_a_town_with_the_users_parameters(stage, client):
    own = stage.folder / "own.yaml"
    own.write_text(
        f"/**:\n  ros__parameters: {{cluster_size: 100, state_file: {client.state_file}}}\n"
    )
    launch(stage, "demo.launch.xml", rviz="false", rate=3000, params_file=own)
    stage.until(lambda: len(client.cluster_of) == 1500)
    assert 13 <= len(set(client.cluster_of.values())) <= 17
    assert len(read_map(client.state_file)) == 1500
    for process in stage.processes:
        process.stop()


def test_the_demo_command_draws_what_the_node_published(stage):
    write_map(cluster(town(120).renamed({0: "dock"})), stage.folder / "site.json")
    picture = stage.folder / "demo.png"
    command = ["-m", "map_clustering_ros", "demo", stage.folder / "site.json", "--plot", picture]
    demo = Process([sys.executable, *command, "--cluster-size", "20"], stage.folder / "demo.log")
    stage.processes.append(demo)
    assert demo.popen.wait(90) == 0, demo.log
    assert re.search(r"landmarks +120\n.*\nclusters +6,.*\nfitness +0\.9", demo.log)
    assert "round trip over DDS   median" in demo.log
    assert len(Image.open(picture).getcolors(1 << 24)) > 20


def test_the_manuals_publisher_and_subscriber(stage, client):
    client.start()
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)):
        command = [sys.executable, "-c", code, "--ros-args", "-r", f"__ns:={stage.namespace}"]
        stage.processes.append(Process(command, stage.folder / f"{number}.log"))
    assert stage.processes[2].popen.wait(30) == 0
    assert "landmark 99 is in cluster" in stage.processes[2].log
    stage.until(lambda: len(client.routes()) == 99)


@pytest.mark.skipif(not shutil.which("ros2"), reason="the ROS wheels have no ros2 command")
def test_the_manuals_ros2_commands(ros, tmp_path):
    _, commands = re.findall(r"```console\n(.*?)```", MANUAL, re.DOTALL)
    environment = {"ROS_DOMAIN_ID": str(101 - int(os.environ["ROS_DOMAIN_ID"]))}
    launched = Process(
        ["ros2", "launch", "map_clustering_ros", "map_clustering.launch.xml"],
        tmp_path / "log",
        **environment,
    )
    try:
        script = f"trap 'ros2 daemon stop' EXIT; ros2 daemon start; sleep 8; {commands}"
        done = subprocess.run(
            ["bash", "-ec", script],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
    finally:
        launched.popen.send_signal(signal.SIGINT)
        launched.popen.wait(10)
    assert done.returncode == 0, done.stderr
    for said in ("Set parameter successful", "success=True", "x=3.0", "Transitioning successful"):
        assert said in done.stdout
