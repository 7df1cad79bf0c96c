import pytest
from sending import Robot


@pytest.fixture
def robot(tmp_path):
    robot = Robot(tmp_path / "state.db", cluster_size=5)
    yield robot
    robot.map.close()
