import json

from drawing import by_id
from geometry_msgs.msg import PoseWithCovarianceStamped
from std_msgs.msg import Int32, String

from map_clustering_ros import cluster, write_map
from map_clustering_ros.ros.discoveries import landmark_marker, removal
from map_clustering_ros.ros.qos import LATCHED
from map_clustering_ros.simulation.maps import mesh


def test_a_follower_of_the_events_has_the_live_ids(stage, client):
    messages = stage.listen(String, "map_clustering/events", 100)

    def followed():
        ids, events = set(), [each for message in messages for each in json.loads(message.data)]
        assert [e["revision"] for e in events] == sorted(e["revision"] for e in events)
        for event in events:
            (ids.add if event["kind"] == "created" else ids.remove)(event["cluster"])
        return ids

    client.start(cluster_size=5)
    stage.spin(0.5)
    client.settle(*by_id(mesh(30, 1)))
    client.settle(*(removal(landmark_marker(each, (0, 0))) for each in range(8, 20)))
    stage.until(lambda: followed() == set(client.cluster_of.values()))
    assert len(followed()) > 2
    client.trigger("reset")
    stage.until(lambda: not followed())


def test_a_result_brings_its_clusters_and_a_robot_outside_is_in_none(stage, client):
    start = {landmark: 40 + landmark // 10 for landmark in range(30)}
    write_map(cluster(mesh(30, 1), start=start, cluster_size=10), stage.folder / "site.json")
    client.start(map_file=stage.folder / "site.json")
    assert client.cluster_of == start
    current = stage.listen(Int32, "map_clustering/current_cluster", LATCHED)
    poses, pose = (
        stage.node.create_publisher(PoseWithCovarianceStamped, "pose", LATCHED),
        PoseWithCovarianceStamped(),
    )
    for y, expected in ((2.9, 40), (3.1, -1)):
        pose.pose.pose.position.y = y
        poses.publish(pose)
        stage.until(lambda: current and current[-1].data == expected)  # noqa: B023
