import math

import numpy as np
import pytest
from driving import pose_at, poses_along, scan_at

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.extraction.geometry import Pose
from map_clustering_ros.extraction.pairing import PATIENCE, Pairing
from map_clustering_ros.extraction.place_ids import PlaceIds
from map_clustering_ros.extraction.pose_selection import SETTLING, WAIT_FOR_NODE, PoseSelection
from map_clustering_ros.extraction.recorder import Recorder
from map_clustering_ros.extraction.settings import RecorderSettings


def scan(stamp):
    return scan_at(pose_at(stamp, 0, 0), [])


@pytest.fixture
def warnings():
    return {}


@pytest.fixture
def intake(warnings):
    warn = warnings.__setitem__
    return PoseSelection(Recorder(RecorderSettings(), PlaceIds(8), warn), warn)


def test_a_scan_between_two_poses_gets_the_pose_between_them():
    pairing = Pairing()
    pairing.add_pose(pose_at(1.0, 0, 0, 3.0), 0)
    pairing.add_pose(pose_at(1.2, 0.2, 0, -3.0), 0)
    pairing.add_scan(scan(1.1))
    pairing.add_scan(scan(1.3))
    first, second = pairing.ready(0)
    assert first.scan is None
    assert second.scan_pose.position[0] == pytest.approx(0.1)
    assert abs(second.scan_pose.yaw()) == pytest.approx(math.pi)


def test_a_pose_waits_for_a_late_scan_but_not_for_ever():
    pairing = Pairing()
    pairing.add_scan(scan(0.5))
    pairing.add_pose(pose_at(1, 0, 0), 0)
    pairing.add_pose(pose_at(2, 1, 0), 0)
    assert not list(pairing.ready(0))
    pairing.add_scan(scan(1.01))
    assert [moment.scan.stamp for moment in pairing.ready(0)] == [1.01]
    assert [moment.scan for moment in pairing.ready(PATIENCE)] == [None]


def test_a_straggler_is_dropped_and_a_rewind_is_followed():
    pairing = Pairing()
    for stamp, expected in ((50, [50]), (49.9, []), (2, [2])):
        pairing.add_scan(scan(stamp))
        pairing.add_pose(pose_at(stamp, 0, 0), 0)
        assert [moment.scan.stamp for moment in pairing.ready(0)] == expected


def test_poses_are_held_until_the_map_has_come(intake):
    for pose in poses_along([(0, 0), (1.2, 0)]):
        intake.add_pose(pose, "map", False, 0)
    intake.advance(WAIT_FOR_NODE, is_map_expected=True)
    intake.add_map(np.array([7]), np.zeros((1, 3), np.float32), "map")
    intake.advance(WAIT_FOR_NODE + SETTLING)
    assert intake.recorder.places.take_news().routes == [(7, 8)]


def test_a_localizer_is_preferred_to_odometry_and_other_frames_are_refused(intake, warnings):
    intake.add_pose(pose_at(1, 9, 9), "odom", True, 0)
    intake.add_pose(pose_at(1, 0, 0), "map", False, 0)
    intake.advance(WAIT_FOR_NODE)
    assert list(intake.recorder.places.position_of.values()) == [(0, 0, 0)]
    assert not warnings
    with pytest.raises(MapError, match="'world' is refused: places are recorded in 'map'"):
        intake.add_pose(pose_at(2, 0, 0), "world", False, 6)


@pytest.mark.parametrize(
    ("is_expected", "way", "frame"),
    [(False, 0.05, "odom"), (True, 0.05, "odom"), (True, 3, "odom"), (True, 3, "world")],
)
def test_a_localizer_that_comes_late_gives_the_frame(intake, warnings, is_expected, way, frame):
    intake.expects_localizer = is_expected
    intake.advance(WAIT_FOR_NODE)
    for pose in poses_along([(0, 0), (way, 0)]):
        intake.add_pose(pose, frame, True, 6)
        intake.advance(6)
    intake.add_pose(pose_at(200, 7, 7), "map", False, 99)
    intake.advance(99)
    assert intake.frame == "map"
    assert list(intake.recorder.places.position_of.values()) == [(7, 7, 0)]
    assert list(warnings) == ["no pose"] * (way > 1)


def test_with_no_localizer_odometry_is_recorded_from_where_the_robot_stood(intake):
    for pose in poses_along([(0, 0), (1.2, 0)], 0.02):
        intake.add_pose(pose, "odom", True, 0)
    intake.advance(WAIT_FOR_NODE)
    assert intake.frame == "odom"
    assert [round(x, 1) for x, _, _ in intake.recorder.places.position_of.values()] == [0, 1]


def test_fast_odometry_does_not_push_out_a_held_pose(intake):
    intake.add_pose(pose_at(1, 7, 7), "map", False, 0)
    for tick in range(12_000):
        intake.add_pose(pose_at(tick / 200, 0, 0), "odom", True, 0)
    intake.advance(WAIT_FOR_NODE)
    assert list(intake.recorder.places.position_of.values()) == [(7, 7, 0)]


@pytest.mark.parametrize(
    ("position", "orientation"), [((math.nan, 0, 0), (0, 0, 0, 1)), ((0, 0, 0), (0, 0, 0, 0))]
)
def test_a_bad_pose_is_refused(position, orientation):
    with pytest.raises(MapError, match="a pose needs"):
        Pose.checked(0, position, orientation)


@pytest.mark.parametrize(
    "fault", [{"angle_increment": 0}, {"angle_min": math.nan}, {"range_max": 0}, {"ranges": []}]
)
def test_a_bad_scan_is_refused(intake, fault):
    with pytest.raises(MapError, match=f"a scan needs .*{next(iter(fault))}"):
        intake.add_scan(scan(1)._replace(**fault))
