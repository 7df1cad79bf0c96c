import math

import pytest
from drawing import by_id
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from nav_msgs.srv import GetPlan
from sensor_msgs.msg import PointCloud2

from map_clustering_ros.ros.clouds import read_cloud
from map_clustering_ros.ros.discoveries import landmark_marker, point_of, route_marker
from map_clustering_ros.ros.qos import LATCHED
from map_clustering_ros.simulation.maps import mesh


def test_plans_respect_one_way_routes_and_the_tolerance(stage, client):
    def plan(start, goal, tolerance=0.0, frame="map"):
        ends = PoseStamped(), PoseStamped()
        for end, position in zip(ends, (start, goal), strict=True):
            end.header.frame_id, end.pose.position = frame, point_of((*position, 0))
        path = stage.call(
            GetPlan, "map_clustering/plan", start=ends[0], goal=ends[1], tolerance=tolerance
        ).plan
        assert path.header.frame_id == "map"
        return [(each.pose.position.x, each.pose.position.y) for each in path.poses]

    client.start(cluster_size=2)
    assert plan((0, 0), (1, 1)) == []
    client.settle(*by_id(mesh(4, 1)), landmark_marker(4, (3, 1)), route_marker(4, 3, one_way=True))
    assert plan((0.1, 0), (3, 1)) == []
    assert plan((0, 0), (3, 1), tolerance=0.5) == []
    assert plan((0, 0), (3, 1), tolerance=1.5) == [(0, 0), (1, 0), (2, 0), (3, 0)]
    assert plan((0, 0), (1, -7), tolerance=2.0) == []
    assert plan((0, 0), (1, -7)) == [(0, 0), (1, 0)]
    assert plan((0, 0), (1, 0), frame="odom") == plan((0, 0), (math.nan, 0)) == []
    for reason in (
        "map is empty",
        "no path leads from landmark 0 to landmark 4",
        "tolerance of 2 m",
        "'odom'",
        "finite",
    ):
        assert reason in client.process.log

    assert plan((3, 1.2), (2, 0)) == [(3, 1), (3, 0), (2, 0)]
    (path,) = stage.until(stage.listen(Path, "map_clustering/path", LATCHED).copy)
    turns = [
        2 * math.atan2(each.pose.orientation.z, each.pose.orientation.w) for each in path.poses
    ]
    assert turns == pytest.approx([-math.pi / 2, math.pi, math.pi])


def test_levels_are_published_and_keep_their_ids_over_a_kill(stage, client):
    clouds = stage.listen(PointCloud2, "map_clustering/clusters", LATCHED)
    client.start(cluster_size=4).settle(*by_id(mesh(16, 16)))
    stage.until(lambda: len(client.fulls[-1]) == 256)
    stage.spin(0.5)
    points = read_cloud(clouds[-1])
    assert set(points["level"]) == {0, 1, 2}
    for level in range(3):
        own, above = (points[points["level"] == each] for each in (level, level + 1))
        assert own["size"].sum() == 256
        assert set(own["parent_id"]) == (set(above["cluster_id"]) or {-1})
    client.process.kill()
    clouds.clear()
    client.start(cluster_size=4)
    stage.until(lambda: clouds)
    columns = ["level", "cluster_id", "parent_id", "size"]
    assert read_cloud(clouds[0])[columns].tolist() == points[columns].tolist()
