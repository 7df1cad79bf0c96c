"""The rules for input markers, against the node in a process of its own."""

import math
from pathlib import Path

import pytest
from client import Client
from drawing import by_id, changed, clear, line, slam_snapshot
from rclpy.serialization import serialize_message
from reference import assert_guarantees
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros import cluster, read_map
from map_clustering_ros.ros.discoveries import landmark_marker, point_of, removal, route_marker
from map_clustering_ros.ros.qos import HISTORY, LOSSY_STREAM, STREAM
from map_clustering_ros.simulation.maps import mesh, town


def row(count):
    return [landmark_marker(landmark, (landmark, 0)) for landmark in range(count)]


def test_routes_by_id_add_up_wait_and_are_taken_back(client):
    client.start()
    strip = line(kind=Marker.LINE_STRIP, text="2 3 4")
    client.settle(
        line(text="0 1"), line(text="2, 1"), strip, route_marker(4, 0, True), topic="routes"
    )
    client.settle(*row(5))
    assert client.routes() == {(0, 1), (1, 2), (2, 3), (3, 4), (4, 0, True)}
    client.settle(Marker(action=Marker.DELETE, text="1 0"), removal(row(5)[3]))
    assert client.routes() == {(1, 2), (4, 0, True)}
    assert client.updates[-1][client.updates[-1]["cluster_id"] == -1]["landmark_id"].tolist() == [3]
    client.settle(row(5)[3])
    assert client.routes() == {(1, 2), (2, 3), (3, 4), (4, 0, True)}
    client.settle(clear(), line(text="0 2"), topic="routes")
    assert (client.routes(), len(client.cluster_of)) == ({(0, 2)}, 5)
    client.settle(route_marker(2, 0, one_way=True))
    client.settle(removal(route_marker(0, 2)))
    assert client.routes() == set()


def test_routes_by_position_bind_stay_bound_and_give_way_to_a_nearer_landmark(client):
    client.start(snap_distance=0.1)
    turned = line((0, 0), (0, -1), kind=Marker.ARROW, id=1)
    turned.pose.position = point_of((2, 0, 0))
    turned.pose.orientation.z = turned.pose.orientation.w = math.sqrt(0.5)
    client.settle(line((0, 0), (1.05, 0), (2, 0), kind=Marker.LINE_STRIP), turned, topic="routes")
    client.settle(*row(4))
    assert client.routes() == {(0, 1), (1, 2), (2, 3, True)}
    client.settle(
        landmark_marker(0, (-5, 0)), landmark_marker(8, (0, 0)), landmark_marker(9, (1.04, 0))
    )
    assert client.routes() == {(0, 9), (2, 9), (2, 3, True)}
    assert client.assignments.position_of[0] == (-5, 0, 0)
    client.settle(landmark_marker(10, (3, 0)), removal(landmark_marker(9, (0, 0))))
    assert client.routes() == {(0, 1), (1, 2), (2, 3, True), (3, 10)}
    client.settle(line((1, 0), (2, 0)), removal(turned), topic="routes")
    assert client.routes() == {(1, 2)}
    assert client.status(lambda status: status.get("replaced_routes") == "1")


def test_deleteall_takes_only_its_own_topic_and_namespace(client):
    client.start()
    client.settle(*row(3), changed(landmark_marker(3, (3, 0)), ns="doors"))
    client.settle(landmark_marker(4, (4, 0)), topic="routes")
    client.settle(clear("doors"))
    assert client.cluster_of.keys() == {0, 1, 2, 4}
    client.set("namespaces", ["doors"])
    client.send([clear(), changed(landmark_marker(9, (9, 0)), ns="doors")])
    client.stage.until(lambda: 9 in client.cluster_of)
    assert client.cluster_of.keys() == {0, 1, 2, 4, 9}
    client.set("namespaces", ["landmarks"])  # The publisher still holds that DELETEALL.
    client.stage.until(lambda: client.cluster_of.keys() == {4, 9})


def test_bad_markers_are_refused_by_name_and_the_rest_applies(client):
    client.start(namespaces=["", "landmarks", "doors"]).settle(*row(2))
    not_a_number = landmark_marker(1, (0, 0))
    not_a_number.pose.position.x = math.nan
    bad = [
        (not_a_number, "finite"),
        (landmark_marker(5, (0, 0), "odom"), "frame is 'odom', but the map's is 'map'"),
        (line((0, 0), (1, 0), (2, 0)), "even number of points"),
        (line((0, 0), (math.inf, 0)), "finite"),
        (line(text="0 dock"), "must name landmarks"),
        (line(text="0 99999999999"), "32 bits"),
        (line((0, 0), kind=Marker.SPHERE_LIST), "SPHERE_LIST"),
        (
            changed(landmark_marker(0, (7, 7)), ns="doors"),
            "'doors', which conflicts with that in 'landmarks'",
        ),
    ]
    ignored = [line(kind=Marker.TEXT_VIEW_FACING, text="hall"), changed(row(9)[8], ns="other")]
    for count, (marker, cause) in enumerate(bad, 1):
        client.send([marker, *ignored, landmark_marker(10 + count, (0, count))])
        status = client.status(lambda status: status["refused"] == str(count))  # noqa: B023
        assert (cause in status["last_refusal"], status["level"]) == (True, 1), status
    client.settle(*[not_a_number] * 500)
    assert client.cluster_of.keys() == {0, 1, *range(11, 19)}
    assert client.assignments.position_of[0] == (0, 0, 0)
    assert 1 <= client.process.log.count("Refused") < 20

    client.settle(clear(), row(1)[0], not_a_number)
    assert client.assignments.position_of == {0: (0, 0, 0), 1: (1, 0, 0)}


def test_routes_that_wait_long_show_in_the_diagnostics(client):
    client.start().settle(*row(1), route_marker(0, 77), line((0, 0), (4, 2)))
    status = client.status(lambda status: "routes wait" in status["message"])
    assert "landmark 77" in status["message"]
    assert "(4.000, 2.000, 0.000)" in status["message"]
    assert status["waiting_routes"] == "2"


def test_slam_snapshots_grow_repeat_close_loops_and_go_interactive(client):
    graph = town(400)
    graph.add_landmark(400, graph.position(399))  # The robot stood still.
    graph.add_route(399, 400)
    expected = cluster(graph.renamed({pose: 2 * pose for pose in graph})).to_networkx()
    client.start()
    for poses in (*range(20, 400, 45), 401):
        client.settle(*slam_snapshot(graph, poses))
    assert_guarantees(expected, client.cluster_of)
    assert len(client.routes()) == graph.route_count
    before = dict(client.cluster_of)

    def turned(point):
        return 0.6 * point[0] - 0.8 * point[1] + 31, 0.8 * point[0] + 0.6 * point[1], 0

    client.updates.clear()
    client.settle(*slam_snapshot(graph))
    client.settle(*slam_snapshot(graph, warp=turned, spheres=False))
    assert (client.updates, len(client.routes())) == ([], graph.route_count)

    client.settle(*slam_snapshot(graph, warp=turned))
    assert (client.cluster_of, len(client.updates[-1])) == (before, 401)
    client.settle(
        *slam_snapshot(graph, warp=lambda at: (at[0] + 40 * math.sin(at[1] / 200), at[1] * 1.1, 0))
    )
    assert_guarantees(expected, client.cluster_of)
    assert sum(client.cluster_of[pose] == before[pose] for pose in before) > 0.8 * 401
    assert len(client.routes()) == graph.route_count

    client.settle(*slam_snapshot(graph, 2))  # SLAM has restarted.
    (archive,) = client.state_file.parent.glob("state.*.db")
    assert (len(client.cluster_of), len(read_map(archive))) == (2, 401)


def test_memory_stays_flat_over_a_thousand_snapshots(stage):
    client = Client(stage, latched=False).start()
    stage.until(client.publishers["landmarks"].get_subscription_count)
    stage.spin(0.5)
    snapshot, resident = serialize_message(MarkerArray(markers=slam_snapshot(town(40)))), []
    for _ in range(22):
        for _ in range(50):
            client.publishers["landmarks"].publish(snapshot)
        client.settle()
        resident.append(int(Path(f"/proc/{client.process.popen.pid}/statm").read_text().split()[1]))
    assert len(client.updates) == 1
    assert (resident[-1] - resident[1]) * 4096 < 4e6  # The snapshots come to 15 MB.


def test_publishers_of_every_quality_are_heard_at_once_and_each_message_once(stage, client):
    client.start()
    bad = landmark_marker(99, (0, 0), "odom")
    client.settle(*row(1))
    for landmark, qos in enumerate((HISTORY, STREAM, LOSSY_STREAM), 1):
        publisher = stage.node.create_publisher(MarkerArray, "landmarks", qos)
        stage.until(publisher.get_subscription_count)
        stage.spin(0.5)
        publisher.publish(MarkerArray(markers=[landmark_marker(landmark, (0, landmark)), bad]))
    stage.until(lambda: len(client.cluster_of) == 4)
    stage.spin(0.3)
    assert client.status()["refused"] == "3"


def test_a_stale_copy_never_undoes_a_newer_message(stage, client):
    # The history comes late and slowly, while the other subscriptions hear the deletions at once.
    # With a volatile publisher on the topic too, the node cannot tell whose those are.
    stage.node.create_publisher(MarkerArray, "landmarks", STREAM)
    for landmark in range(3000):
        client.send([landmark_marker(landmark, (landmark, 0))])
    client.start(wait=False)
    stage.until(client.publishers["landmarks"].get_subscription_count)
    for landmark in range(2999, 1999, -1):
        client.send([removal(landmark_marker(landmark, (0, 0)))])
    stage.until(lambda: client.cluster_of.keys() >= set(range(2000)), 60)
    client.settle()
    client.status(lambda status: status["queued_messages"] == "0")
    assert client.cluster_of.keys() == set(range(2000))


@pytest.mark.parametrize("latched", [True, False])
def test_a_burst_of_ten_thousand_messages_loses_none(stage, latched):
    client = Client(stage, latched).start()
    stage.until(client.publishers["landmarks"].get_subscription_count)
    stage.spin(0.5)
    for landmark in range(10_000):
        client.send([landmark_marker(landmark, divmod(landmark, 100))])
    stage.until(lambda: len(client.cluster_of) == 10_000, 90)
    assert len(client.updates) < 5000


COLD = {"NUMBA_CACHE_DIR": "/proc/unwritable"}


def test_the_first_compilation_is_announced_and_can_be_interrupted(stage, client):
    client.start(wait=False, environment=COLD)
    stage.until(lambda: "Compiling" in client.process.log)
    stage.spin(2)
    client.process.stop()


def test_no_input_is_lost_during_the_first_compilation(stage):
    client = Client(stage, latched=False).start(wait=False, environment=COLD)
    assert client.status(lambda status: status["message"] == "loading the search")
    stage.until(client.publishers["landmarks"].get_subscription_count)
    markers = by_id(mesh(30, 30))
    for marker in markers:
        client.send([marker])
    stage.until(lambda: len(client.cluster_of) == 900, 240)
    client.settle()
    assert len(client.routes()) == len(markers) - 900
