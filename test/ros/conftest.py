import itertools
import os

import pytest
import rclpy
from client import Client
from harness import Stage

from map_clustering_ros.ros.clustering_node.warming import warm_up_node

_numbers = itertools.count()


@pytest.fixture(scope="session")
def ros(tmp_path_factory):
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_LOCALHOST_ONLY="1" if os.environ.get("ROS_DISTRO") == "humble" else "",
        ROS_DOMAIN_ID=str(1 + os.getpid() % 100),
        ROS_HOME=str(tmp_path_factory.mktemp("ros_home")),
    )
    warm_up_node()
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def stage(ros, tmp_path):
    stage = Stage(tmp_path, f"/test_{os.getpid()}_{next(_numbers)}")
    yield stage
    stage.close()


@pytest.fixture
def client(stage):
    return Client(stage)
