"""The node in a process of its own: output, services, parameters and life cycle."""

import json
import os
import re
import signal
from dataclasses import asdict

import numpy as np
import pytest
import yaml
from client import Client
from drawing import by_id, clear
from geometry_msgs.msg import PoseWithCovarianceStamped
from harness import ROOT, Stage
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, GetParameters
from reference import assert_guarantees
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Int32
from std_srvs.srv import Trigger

from map_clustering_ros import cluster, read_map, score, write_map
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.ros.clouds import read_cloud
from map_clustering_ros.ros.discoveries import landmark_marker, route_marker
from map_clustering_ros.ros.map_publisher.node import markers_of
from map_clustering_ros.ros.qos import LATCHED
from map_clustering_ros.simulation.discovery import arrivals
from map_clustering_ros.simulation.maps import mesh, town


def test_a_discovery_is_clustered_and_a_late_subscriber_gets_all_of_it(stage, client):
    graph = town(300)
    client.start()
    for arrival in arrivals(graph):
        client.send(markers_of(arrival))
        stage.until(lambda: arrival.landmark in client.cluster_of)  # noqa: B023
    assert_guarantees(cluster(graph).to_networkx(), client.cluster_of)
    assert score(graph, client.cluster_of).total > 0.93
    assert [update["revision"][0] for update in client.updates] == list(range(1, 301))
    assert np.median([len(update) for update in client.updates]) == 1

    stage.until(lambda: len(client.fulls[-1]) == 300)
    late, clusters = Client(stage), stage.listen(PointCloud2, "map_clustering/clusters", LATCHED)
    stage.until(lambda: late.fulls and clusters and read_cloud(clusters[-1])["size"].sum() >= 300)
    assert late.cluster_of == client.cluster_of
    assert late.assignments.position_of[7] == pytest.approx(graph.position(7))
    lowest = read_cloud(clusters[-1])
    lowest = lowest[lowest["level"] == 0]
    ids, sizes = np.unique(list(client.cluster_of.values()), return_counts=True)
    assert (lowest["cluster_id"].tolist(), lowest["size"].tolist()) == (
        ids.tolist(),
        sizes.tolist(),
    )
    status = client.status(lambda status: status.get("landmarks") == "300")
    assert float(status["fitness"]) == pytest.approx(score(graph, client.cluster_of).total)
    assert status["level"] == 0
    client.process.stop()


def test_arrivals_are_served_during_a_long_recluster_and_a_signal_ends_it(stage, client):
    client.start(effort="thorough").settle(*by_id(town(2000)))
    long_run = stage.ask(Trigger, "map_clustering/recluster")
    stage.spin(0.3)
    client.settle(landmark_marker(5000, (1, 1)), route_marker(0, 5000))
    assert 5000 in client.cluster_of
    assert not long_run.done(), long_run.result()
    client.process.stop(signal.SIGTERM)


@pytest.mark.parametrize("executable", ["map_clustering_node", "place_recorder"])
def test_a_node_that_ends_takes_leave_of_its_peers(stage, executable):
    def count():
        return [space for _, space in stage.node.get_node_names_and_namespaces()].count(
            stage.namespace
        )

    process = stage.start(executable)
    stage.until(lambda: count() == 2)
    stage.spin(2)
    process.stop()
    # DDS gives up on a silent peer after 20 s, and until then is slow to find its successor.
    stage.until(lambda: count() == 1, 5)


def test_recluster_replies_with_the_fitness_before_and_after(stage, client):
    graph = town(400)
    client.start().settle(*by_id(graph))
    reply = client.trigger("recluster")
    before, after = map(float, re.findall(r"0\.\d+", reply.message))
    assert reply.success
    assert after > before
    stage.until(lambda: score(graph, client.cluster_of).total == pytest.approx(after, abs=1e-6))


def test_settings_change_at_run_time_and_a_bad_value_is_refused(stage, client):
    graph = mesh(12, 12)
    client.start(cluster_size=36.0).settle(*by_id(graph))
    for name, value, cause in [
        ("cluster_size", 0, "range"),
        ("cluster_size", "many", "whole number"),
        ("engine", "fast", "memetic, classic"),
        ("weights", [0.0] * 5, "not all be 0"),
        ("state_file", "other.db", "read-only"),
    ]:
        refusal = client.set(name, value)
        assert (refusal.successful, cause in refusal.reason) == (False, True), refusal.reason
    assert len(set(client.cluster_of.values())) == 4
    assert client.set("cluster_size", 16).successful
    stage.until(lambda: len(set(client.cluster_of.values())) == 9)
    assert client.set("max_radius", 2).successful
    assert client.set("weights", [1, 1, 1, 1, 2]).successful
    client.settle()
    assert_guarantees(cluster(graph).to_networkx(), client.cluster_of, 2)


def test_each_parameter_has_its_description_and_range(stage, client):
    client.start()
    rules = NodeSettings.rules()
    reply = stage.call(DescribeParameters, "map_clustering/describe_parameters", names=list(rules))
    for rule, described in zip(rules.values(), reply.descriptors, strict=True):
        assert described.description == rule.description
        ranges = [*described.integer_range, *described.floating_point_range]
        expected = [(rule.low, rule.high)] if type(rule.default) in (int, float) else []
        assert [(each.from_value, each.to_value) for each in ranges] == expected


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"cluster_size": -3}, "cluster_size must be"),
        ({"map_file": "none.json"}, "none.json: No such"),
    ],
)
def test_a_bad_value_at_the_start_ends_the_node_with_one_line(stage, parameters, cause):
    process = stage.start("map_clustering_node", **parameters)
    assert process.popen.wait(30) == 2
    assert cause in process.log
    assert "Traceback" not in process.log


def test_two_robots_share_a_yaml_file_and_a_misspelt_name_is_reported(stage):
    shared = stage.folder / "robots.yaml"
    shared.write_text("/**/map_clustering:\n  ros__parameters: {cluster_size: 5, max_raduis: 3}\n")
    other = Stage(stage.folder, f"{stage.namespace}_b")
    try:
        robots = {20: Client(stage), 35: Client(other)}
        for robot in robots.values():
            robot.stage.start("map_clustering_node", "--params-file", shared)
        for size, robot in robots.items():
            robot.settle(*by_id(mesh(size, 1)))
        for size, robot in robots.items():
            assert (len(robot.cluster_of), len(set(robot.cluster_of.values()))) == (size, size // 5)
        assert "did you mean 'max_radius'" in robots[20].status()["message"]
        assert len(list(stage.folder.glob("map_clustering/*.db"))) == 2
    finally:
        other.close()


def test_inactive_it_listens_and_publishes_nothing(stage, client):
    def go(transition):
        assert stage.call(
            ChangeState, "map_clustering/change_state", transition=Transition(id=transition)
        ).success

    def saved():
        return len(read_map(client.state_file))

    client.start(wait=False, autostart=False)
    client.send(by_id(mesh(3, 1)))
    go(Transition.TRANSITION_CONFIGURE)
    stage.until(lambda: saved() == 3)
    stage.spin(0.3)
    assert client.fulls == client.updates == []
    go(Transition.TRANSITION_ACTIVATE)
    stage.until(lambda: len(client.cluster_of) == 3)
    go(Transition.TRANSITION_DEACTIVATE)
    client.send([landmark_marker(3, (3, 0))])
    stage.until(lambda: saved() == 4)
    stage.spin(0.3)
    assert len(client.cluster_of) == 3
    go(Transition.TRANSITION_ACTIVATE)
    stage.until(lambda: len(client.cluster_of) == 4)


def test_an_absent_paused_or_rewound_clock_stalls_nothing(stage, client):
    clock = stage.node.create_publisher(Clock, "/clock", 10)
    client.start(use_sim_time=True)
    for landmark, seconds in enumerate((None, 500, 500, 3)):
        if seconds:
            stage.until(clock.get_subscription_count)
            message = Clock()
            message.clock.sec = seconds
            clock.publish(message)
        client.send([landmark_marker(landmark, (landmark, 0))])
        stage.until(lambda: len(client.fulls[-1]) == landmark + 1)  # noqa: B023
    assert client.status(lambda status: status.get("landmarks") == "4")


def test_the_current_cluster_follows_the_robot_without_flicker(stage, client):
    client.start(cluster_size=5).settle(*by_id(mesh(10, 1)))
    heard = stage.listen(Int32, "map_clustering/current_cluster", LATCHED)
    poses = stage.node.create_publisher(PoseWithCovarianceStamped, "pose", 10)
    stage.until(poses.get_subscription_count)

    def drive(*places, frame="map"):
        for x in places:
            pose = PoseWithCovarianceStamped()
            pose.header.frame_id, pose.pose.pose.position.x = frame, float(x)
            poses.publish(pose)
            stage.spin(0.15)

    while not heard:
        drive(1)
    drive(4, 4.4, 4.6, 4.4, 4.65, 4.45, 5.0)
    stage.until(lambda: len(heard) > 1)
    drive(4.4, 4.6)
    drive(0, frame="odom")
    assert [message.data for message in heard] == [client.cluster_of[0], client.cluster_of[9]]
    assert "'odom'" in client.status()["last_refusal"]


def test_a_map_file_survives_deleteall_and_exports_with_its_own_ids(stage, client):
    first = mesh(3, 1).renamed({0: "dock", 1: 2**40})
    write_map(cluster(first), stage.folder / "site.json")
    client.start(map_file=stage.folder / "site.json")
    assert client.cluster_of.keys() == {-1, -2, 2}
    client.settle(landmark_marker(8, (9, 9)), landmark_marker(2, (50, 50)))
    assert "conflicts with that of map_file" in client.process.log
    assert client.assignments.position_of[2] == (2, 0, 0)
    client.settle(clear(), landmark_marker(7, (3, 0)), route_marker(2, 7, one_way=True))
    assert "export_file" in client.trigger("export").message
    client.process.stop()

    (stage.folder / "site.json").unlink()
    client.start(map_file=stage.folder / "site.json", export_file=stage.folder / "out.geojson")
    assert client.trigger("export").success
    client.set("export_file", str(stage.folder / "out.txt"))
    assert "must end in" in client.trigger("export").message
    client.set("export_file", str(stage.folder / "out.geojson"))
    for path in (stage.folder / "out.geojson", client.state_file):
        exported = read_map(path)
        assert (set(exported), exported.route_count) == ({"dock", 2**40, 2, 7}, 3)
        assert (2, 7, True, None) in exported.routes()
    client.trigger("reset")
    assert not client.trigger("export").success
    assert len(read_map(stage.folder / "out.geojson")) == 4


def test_the_map_publisher_reaches_a_node_that_starts_after_it(stage, client):
    write_map(cluster(town(200)), stage.folder / "site.json")
    publisher = stage.start("map_publisher", map_file=stage.folder / "site.json", rate=1000)
    stage.until(lambda: "Published all 200" in publisher.log)
    client.start()
    stage.until(lambda: len(client.cluster_of) == 200)
    assert len(client.routes()) == town(200).route_count
    publisher.stop()


def test_a_failing_search_ends_the_node(stage, client):
    # The fault is put in from outside, since no input is known to cause one.
    (stage.folder / "sitecustomize.py").write_text(
        "from map_clustering_ros.core.genetic import engines\n"
        "search = engines.Memetic.search_around\n"
        "def failing(self, unsettled, arrivals):\n"
        "    if arrivals > 5: raise MemoryError('no room')\n"
        "    search(self, unsettled, arrivals)\n"
        "engines.Memetic.search_around = failing\n"
    )
    client.start(
        environment={"PYTHONPATH": f"{stage.folder}:{ROOT}:{os.environ.get('PYTHONPATH', '')}"}
    )
    client.send(by_id(mesh(3, 3)))
    assert client.process.popen.wait(10) == 1
    assert "stops: no room" in client.process.log


def test_a_dump_of_the_parameters_starts_the_node(stage, client):
    dump = {"/**": {"ros__parameters": json.loads(json.dumps(asdict(NodeSettings())))}}
    (stage.folder / "dump.yaml").write_text(yaml.safe_dump(dump))
    stage.start("map_clustering_node", "--params-file", stage.folder / "dump.yaml")
    assert client.status()["level"] == 0


def test_a_setting_from_run_time_outlasts_a_restart_until_the_start_changes_it(stage, client):
    client.start().settle(*by_id(mesh(60, 1)))
    assert client.set("max_radius", 2).successful
    client.settle()
    before = dict(client.cluster_of)
    client.process.kill()
    client.start().settle()
    reply = stage.call(GetParameters, "map_clustering/get_parameters", names=["max_radius"])
    assert (client.cluster_of, reply.values[0].double_value) == (before, 2)
    client.process.stop()
    client.start(max_radius=50)
    assert len(set(client.cluster_of.values())) == 2 < len(set(before.values()))
