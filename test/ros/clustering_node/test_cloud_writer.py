import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from map_clustering_ros.ros.clouds import ASSIGNMENT, CLUSTER, write_cloud
from map_clustering_ros.ros.clustering_node.cloud_writer import serialized_cloud


@pytest.mark.parametrize("frame", ["", "m", "map", "r1/map", "~~~~", "größe"])
@pytest.mark.parametrize(("layout", "count"), [(ASSIGNMENT, 0), (ASSIGNMENT, 3), (CLUSTER, 500)])
def test_rclpy_reads_the_cloud_that_it_would_have_written(frame, layout, count):
    points = np.frombuffer(np.random.default_rng(0).bytes(count * layout.itemsize), layout)
    read = deserialize_message(serialized_cloud(7_000_000_009, frame, points), PointCloud2)
    assert read == write_cloud(Header(stamp=Time(sec=7, nanosec=9), frame_id=frame), points)
