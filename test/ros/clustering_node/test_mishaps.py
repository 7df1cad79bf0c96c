"""Calls, stops, clocks and wrong parameters that must cost the node neither its life nor input."""

import signal
import time
from pathlib import Path

import pytest
from client import Client
from drawing import by_id, changed, clear, slam_snapshot
from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import Path as PathMessage
from nav_msgs.srv import GetPlan
from rcl_interfaces.msg import Parameter, ParameterValue
from rcl_interfaces.srv import SetParameters
from rclpy.duration import Duration
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from map_clustering_ros import cluster, read_map, write_map
from map_clustering_ros.ros.discoveries import landmark_marker, removal, route_marker
from map_clustering_ros.ros.qos import LATCHED
from map_clustering_ros.simulation.maps import mesh, town


def volatile_client(stage, **parameters):
    client = Client(stage, latched=False).start(**parameters)
    stage.until(lambda: client.publishers["landmarks"].get_subscription_count() >= 2)
    stage.spin(0.3)
    return client


def test_a_call_that_rclpy_does_not_expect_is_answered(stage, client):
    client.start()
    for transition in (Transition(id=1), Transition(id=200), Transition(label="fly")):
        assert not stage.call(
            ChangeState, "map_clustering/change_state", transition=transition
        ).success
    odd = Parameter(name="seed", value=ParameterValue(type=77))
    stage.call(SetParameters, "map_clustering/set_parameters", parameters=[odd])
    client.settle(landmark_marker(0, (0, 0)))
    client.process.stop()


@pytest.mark.parametrize(("kind", "name"), [(GetPlan, "plan"), (Trigger, "recluster")])
def test_fifty_calls_at_once_get_fifty_replies(stage, client, kind, name):
    client.start(effort="quick").settle(*by_id(mesh(10, 10)))
    caller = stage.node.create_client(
        kind, f"map_clustering/{name}", qos_profile=QoSProfile(depth=100)
    )
    stage.until(caller.service_is_ready)
    calls = [caller.call_async(kind.Request()) for _ in range(50)]
    stage.until(lambda: all(call.done() for call in calls))


def test_marker_subscribers_come_and_go_while_poses_come_fast(stage, client):
    client.start(cluster_size=2).settle(*by_id(mesh(10, 1)))
    poses, pictures = stage.node.create_publisher(PoseWithCovarianceStamped, "pose", 10), []
    for turn in range(8):
        subscription = stage.node.create_subscription(
            MarkerArray, "map_clustering/markers", pictures.append, LATCHED
        )
        stage.until(lambda: pictures)
        stage.node.destroy_subscription(subscription)
        pictures.clear()
        for step in range(200):
            pose = PoseWithCovarianceStamped()
            pose.pose.pose.position.x = float((turn + step) % 10)
            poses.publish(pose)
            time.sleep(0.001)
    client.settle()
    client.process.stop()


@pytest.mark.parametrize("is_compiling", [False, True])
def test_all_that_was_acknowledged_outlasts_a_stop(stage, is_compiling):
    cold = {"NUMBA_CACHE_DIR": "/proc/unwritable"} if is_compiling else {}
    client = volatile_client(stage, wait=not is_compiling, environment=cold)
    publisher = client.publishers["landmarks"]
    for data in [
        serialize_message(MarkerArray(markers=[landmark_marker(n, divmod(n, 100))]))
        for n in range(10_000)
    ]:
        publisher.publish(data)
    assert publisher.wait_for_all_acked(Duration(seconds=30))
    client.process.stop(signal.SIGTERM)
    client.start()
    stage.until(lambda: len(client.cluster_of) == 10_000)
    client.process.stop()
    assert len(read_map(client.state_file)) == 10_000


@pytest.mark.parametrize(
    ("wrong", "right"),
    [({"namespaces": ["mistyped"]}, {}), ({"map_frame": "mpa"}, {"map_frame": "map"})],
)
def test_a_corrected_parameter_applies_to_what_latched_publishers_hold(stage, client, wrong, right):
    for landmark in range(200):
        client.send([landmark_marker(landmark, (landmark, 0))])
    client.start(**wrong)
    assert client.status(lambda status: float(status["latency_99th_ms"]) > 0)["landmarks"] == "0"
    client.process.stop()
    client.start(**right)
    stage.until(lambda: len(client.cluster_of) == 200)


def test_a_namespace_that_is_added_at_run_time_gets_its_history_and_no_other_does(stage, client):
    client.start(namespaces=["landmarks"])
    client.settle(landmark_marker(0, (0, 0)), changed(landmark_marker(1, (1, 0)), ns="doors"))
    client.trigger("reset")
    assert client.set("namespaces", ["landmarks", "doors"]).successful
    stage.until(lambda: 1 in client.cluster_of)
    client.settle()
    assert list(client.cluster_of) == [1]


def test_a_volatile_publisher_does_not_make_the_node_poll(stage):
    def wakes():
        statuses = (each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/status"))
        return sum(int(each.split("\nvoluntary_ctxt_switches:")[1].split()[0]) for each in statuses)

    pid = volatile_client(stage).process.popen.pid
    stage.spin(1)
    before = wakes()
    stage.spin(2)
    assert wakes() - before < 200  # A poll every 10 ms would add 200.


def test_deleteall_in_a_message_of_its_own_changes_no_id(stage):
    client, (first, *graph) = volatile_client(stage), slam_snapshot(town(100))
    client.settle(*graph)
    before = dict(client.cluster_of)
    for _ in range(3):
        client.send([first])
        stage.spin(0.1)
        client.send(graph)
    client.settle()
    assert (client.cluster_of, list(stage.folder.glob("state.*.db"))) == (before, [])


def test_bytes_that_are_no_marker_array_are_refused_and_counted(client):
    client.start()
    data = serialize_message(MarkerArray(markers=[clear(), landmark_marker(0, (0, 0))]))
    client.settle(landmark_marker(5, (0, 0)))
    for bad in (data[:-40], data[:4] + b"\xff\xff\xff\x7f" + data[8:]):
        client.publishers["landmarks"].publish(bad)
    assert "cannot hold" in client.status(lambda status: status["refused"] == "2")["last_refusal"]
    assert list(client.cluster_of) == [5]


@pytest.mark.parametrize("edit", ["reset", "landmark", "route"])
def test_the_path_is_emptied_once_it_cannot_be_driven(stage, client, edit):
    client.start().settle(*by_id(mesh(6, 1)))
    paths, request = stage.listen(PathMessage, "map_clustering/path", LATCHED), GetPlan.Request()
    request.goal.pose.position.x = 3.0
    stage.call(GetPlan, "map_clustering/plan", goal=request.goal)
    client.settle(removal(landmark_marker(5, (0, 0))))
    assert len(stage.until(paths.copy)[-1].poses) == 4
    if edit == "reset":
        client.trigger("reset")
    else:
        client.send(
            [removal(landmark_marker(2, (0, 0)) if edit == "landmark" else route_marker(1, 2))]
        )
    stage.until(lambda: not paths[-1].poses)


def test_a_large_map_refuses_the_classic_engine_and_takes_other_settings_aside(stage, client):
    write_map(cluster(town(6000), effort="quick"), stage.folder / "site.json")
    client.start(
        map_file=stage.folder / "site.json", effort="quick", export_file=stage.folder / "out.json"
    )
    client.status()
    assert "at most 5,000 landmarks" in client.set("engine", "classic").reason
    assert client.set("cluster_size", 10).successful
    client.settle(landmark_marker(6000, (0, 0)), route_marker(0, 6000))
    assert client.trigger("export").success
    assert len(read_map(stage.folder / "out.json")) == 6001
    stage.until(lambda: 550 < len(set(client.cluster_of.values())) < 650)
    client.set("export_file", str(stage.folder / "none/out.json"))
    assert "none/out.json: No such" in client.trigger("export").message


def test_a_home_that_cannot_be_written_is_named(stage):
    process = stage.start("map_clustering_node", environment={"ROS_HOME": "/proc/unwritable"})
    assert process.popen.wait(30) == 2
    assert "cannot write its log to /proc/unwritable/log" in process.log


def test_the_node_imports_no_drawing_library_until_someone_looks(stage, client):
    def has_loaded(name):
        return f"/{name}/" in Path(f"/proc/{client.process.popen.pid}/maps").read_text()

    client.start(place_radius=0.3).settle(*slam_snapshot(town(100)))
    assert not any(map(has_loaded, ("shapely", "scipy/spatial", "matplotlib", "networkx")))
    stage.until(stage.listen(MarkerArray, "map_clustering/markers", LATCHED).copy)
    assert has_loaded("shapely")
