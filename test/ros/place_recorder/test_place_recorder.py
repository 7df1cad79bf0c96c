import math
from array import array

import networkx as nx
import numpy as np
import pytest
from driving import HAIRPIN, HAIRPIN_WALLS, crosses, pose_at, poses_along, scan_at
from geometry_msgs.msg import PoseWithCovarianceStamped, Quaternion
from launching import launch
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header, Int32
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from map_clustering_ros import read_map
from map_clustering_ros.ros.clouds import ASSIGNMENT, read_cloud, write_cloud
from map_clustering_ros.ros.discoveries import point_of
from map_clustering_ros.ros.qos import HISTORY, LATCHED, SENSOR

MOUNT = [0.1, 0.05, 0.2, math.pi, 0.0, 0.5]


class Robot:
    def __init__(self, stage, kind=PoseWithCovarianceStamped, topic="pose", qos=200):
        self.stage, self.kind = stage, kind
        self.poses = stage.node.create_publisher(kind, topic, qos)
        self.scans = stage.node.create_publisher(LaserScan, "scan", qos)
        self.arrays = stage.listen(MarkerArray, "landmarks", HISTORY)
        self.echoes = stage.listen(PoseWithCovarianceStamped, "place_recorder/pose", 200)
        self.clouds = stage.listen(PointCloud2, "map_clustering/assignments", LATCHED)

    def start_recorder(self, **parameters):
        process = self.stage.start("place_recorder", **parameters)
        self.stage.until(lambda: "recording" in process.log, 90)
        return process

    def drive(self, poses, walls=None, frame="map"):
        """Stands still until the recorder is known to listen."""
        self.echoes.clear()
        self.stage.until(lambda: self.send(poses[0], walls, frame) or self.echoes)
        for pose in poses[1:]:
            self.send(pose, walls, frame)

    def send(self, pose, walls, frame):
        message = self.kind()
        stamp, message.header.frame_id = message.header.stamp, frame
        stamp.sec, stamp.nanosec = divmod(round(pose.stamp * 1e9), 10**9)
        message.pose.pose.position = point_of(pose.position)
        message.pose.pose.orientation = Quaternion(z=pose.orientation[2], w=pose.orientation[3])
        self.poses.publish(message)
        if walls is not None:
            fields = scan_at(pose, walls, MOUNT, 270)._asdict()
            fields["ranges"] = array("f", fields["ranges"])
            del fields["stamp"]
            self.scans.publish(LaserScan(header=message.header, **fields))
        self.stage.spin(0.01)

    def places(self):
        """Each time that one was published."""
        markers = [each for array in self.arrays for each in array.markers if not each.text]
        return [(each.id, (each.pose.position.x, each.pose.position.y)) for each in markers]

    def ids(self):
        """In the order in which they first came."""
        return list(dict(self.places()))

    def routes(self):
        texts = [each.text for array in self.arrays for each in array.markers if each.text]
        return [tuple(map(int, text.split())) for text in texts]

    def clustered(self):
        return set(read_cloud(self.clouds[-1])["landmark_id"].tolist()) if self.clouds else None


def publish_empty_map(stage):
    """Spares the recorder its wait for a clustering node."""
    cloud = write_cloud(Header(), np.empty(0, ASSIGNMENT))
    stage.node.create_publisher(PointCloud2, "map_clustering/assignments", LATCHED).publish(cloud)


@pytest.mark.parametrize("source", [(), (Odometry, "odom", SENSOR)], ids=["pose", "lossy odom"])
def test_a_wall_keeps_two_lanes_apart_while_the_clock_stands_still(stage, source):
    robot = Robot(stage, *source)
    publish_empty_map(stage)
    recorder = robot.start_recorder(laser_pose=MOUNT, use_sim_time=True)
    robot.drive(poses_along(HAIRPIN), HAIRPIN_WALLS)
    stage.until(lambda: any(x < 1.5 and y > 0.5 for _, (x, y) in robot.places()))
    at, graph = dict(robot.places()), nx.Graph(robot.routes())
    assert nx.is_connected(graph)
    assert set(graph) == set(at)
    assert not [(a, b) for a, b in graph.edges if crosses(at[a], at[b], HAIRPIN_WALLS)]
    assert "WARN" not in recorder.log
    recorder.stop()


def test_a_respawn_reuses_places_but_no_id_and_a_reset_starts_afresh(stage):
    robot = Robot(stage)
    recorder = robot.start_recorder()
    robot.drive(poses_along([(0, 0), (3.2, 0)]))
    stage.until(lambda: len(robot.places()) == 4)
    stage.start("map_clustering_node")
    stage.until(lambda: robot.clustered() == set(robot.ids()), 120)
    recorder.kill()

    assert "4 known places" in robot.start_recorder().log
    robot.drive(poses_along([(3.2, 0), (-2.2, 0)], start=200))
    stage.until(lambda: len(robot.ids()) == 6 and robot.clustered() == set(robot.ids()))
    assert nx.is_connected(nx.Graph(robot.routes()))

    stage.spin(0.3)  # For the recorder to hear the same map.
    assert stage.call(Trigger, "map_clustering/reset").success
    stage.until(lambda: robot.clustered() == set())
    stage.spin(0.3)
    robot.drive(poses_along([(-2.2, 0), (0, 0)], start=300))
    stage.until(lambda: len(robot.ids()) == 9 and robot.clustered() == set(robot.ids()[6:]))


def test_no_id_comes_twice_even_with_no_map_to_learn_from(stage):
    robot = Robot(stage)
    publish_empty_map(stage)
    for count in (1, 2):
        recorder = robot.start_recorder()
        robot.drive([pose_at(count, 0, 0)])
        stage.until(lambda count=count: len(robot.places()) == count)
        recorder.kill()
    assert len(dict(robot.places())) == 2


def test_two_recorders_with_homes_of_a_release_make_no_false_route(stage, client):
    client.start()
    robots, ways = [], [[(0, 0), (4.2, 0)], [(0, 9), (4.2, 9)]]
    for name in ("r1", "r2"):
        (stage.folder / name / "map_clustering").mkdir(parents=True)
        (stage.folder / name / "map_clustering/next_place_id").write_text("0000000200\n")
        robots.append(Robot(stage, topic=f"{name}/pose"))
        home = {"ROS_HOME": str(stage.folder / name)}
        stage.start("place_recorder", "-r", f"pose:={name}/pose", environment=home)
    stage.until(lambda: all("recording" in each.log for each in stage.processes[1:]))
    for count, (robot, way) in enumerate(zip(robots, ways, strict=True), 1):
        while len(robot.places()) < count:  # It stands until its recorder is known to listen.
            robot.send(poses_along(way, 0.3)[0], None, "map")
    for poses in zip(*(poses_along(way, 0.3) for way in ways), strict=True):
        for robot, pose in zip(robots, poses, strict=True):
            robot.send(pose, None, "map")
    stage.until(lambda: len(robots[0].places()) == 10)
    assert len(robots[0].ids()) == 10
    assert min(robots[0].ids()) >= 200
    stage.until(lambda: len(client.cluster_of) == 10)
    at, graph = client.assignments.position_of, read_map(client.state_file)
    assert [at[route.start][1] - at[route.end][1] for route in graph.routes()] == [0] * 8


@pytest.mark.parametrize("is_localizer_first", [True, False])
def test_a_parked_robot_is_recorded_in_the_frame_of_its_latched_pose(stage, is_localizer_first):
    wheels = Robot(stage, Odometry, "odom")
    current = stage.listen(Int32, "map_clustering/current_cluster", LATCHED)

    def localize():
        Robot(stage, topic="amcl_pose", qos=LATCHED).send(pose_at(1, 7, 8), None, "map")

    def stand_until(condition):
        stage.until(lambda: wheels.send(pose_at(100, 0, 0), None, "odom") or condition(), 90)

    if is_localizer_first:
        localize()
    launch(stage, "place_recorder.launch.xml", pose="amcl_pose")
    recorder = stage.processes[0]
    stand_until(lambda: "recording" in recorder.log)
    if not is_localizer_first:
        localize()
    stand_until(wheels.clustered)
    assert wheels.clouds[-1].header.frame_id == "map"
    assert [position for _, position in wheels.places()] == [(7, 8)]
    stand_until(lambda: current and current[-1].data >= 0)
    assert "WARN" not in recorder.log


def test_odometry_waits_for_a_localizer_that_has_no_pose_yet(stage):
    localizer, wheels = Robot(stage), Robot(stage, Odometry, "odom")
    publish_empty_map(stage)
    recorder = wheels.start_recorder()
    stage.until(localizer.poses.get_subscription_count)
    way = iter(poses_along([(0, 0), (300, 0)]))
    stage.until(lambda: wheels.send(next(way), None, "odom") or "no localized" in recorder.log)
    localizer.drive([pose_at(500, 7, 8)])
    assert [position for _, position in stage.until(wheels.places)] == [(7, 8)]


def test_trouble_is_named_once(stage):
    robot = Robot(stage, Odometry, "odom")
    publish_empty_map(stage)
    recorder = robot.start_recorder(spaceing=2)
    stage.until(robot.poses.get_subscription_count)
    robot.send(pose_at(0, 0, 0), None, "r1/odom")
    robot.drive([pose_at(1, 0.2, 0)], frame="r1/odom")
    for stamp in range(2, 12):
        robot.send(pose_at(stamp, 5, 0), None, "map")
    stage.until(lambda: "'map' is refused: places are recorded in 'r1/odom'" in recorder.log)
    stage.until(robot.places)
    assert [recorder.log.count(word) for word in ("refused", "drifts", "'spacing'")] == [1, 1, 1]
    assert len(robot.places()) == 1
    recorder.stop()
