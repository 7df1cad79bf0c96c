"""What ROS makes of the command lines that the launch files give."""

import pytest
import rclpy
from launching import commands_of

TEXTS = ["site #2.db", 'it\'s "a": [b], {c} \\n', "123", "true", "$(var x) $(", "y", "1e5", "08"]
TEXTS += [" é ", "-x", "~"]
KEYS = ["/**", "/**/map_clustering", "map_clustering", "/map_clustering"]


@pytest.fixture
def given(ros, tmp_path):
    """The parameters that a node gets from a launch file, and its topic `pose`."""

    def read(name, executable="map_clustering_node", **arguments):
        command = commands_of(f"{name}.launch.xml", tmp_path, **arguments)[executable]
        node = rclpy.create_node(
            "reader",
            cli_args=command,
            automatically_declare_parameters_from_overrides=True,
            start_parameter_services=False,
            enable_rosout=False,
        )
        values = {key: each.value for key, each in node.get_parameters_by_prefix("").items()}
        values["pose"] = node.resolve_topic_name("pose")
        node.destroy_node()
        return values

    return read


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(given, tmp_path, text):
    for name in ("map_clustering", "slam_toolbox", "demo", "place_recorder", "gazebo"):
        assert given(name, state_file=text)["state_file"] == text
    assert given("demo", "map_publisher", map=text)["map_file"] == text
    assert given("gazebo", "tour_driver", world=text)["world"] == text
    server = commands_of("gazebo.launch.xml", tmp_path, world=text)["gazebo_server"]
    assert server[1:3] == ["--", text]


@pytest.mark.parametrize("key", KEYS)
def test_the_users_file_is_above_defaults_and_below_arguments(given, tmp_path, key):
    values = {"place_radius": 0.1, "state_file": "a.db", "run_name": "own", "use_sim_time": True}
    own = tmp_path / "own #1.yaml"
    own.write_text(f"{key}:\n  ros__parameters: {values}\n")
    for arguments in ({}, {"state_file": "b.db"}, {"place_radius": 0}):
        found = given("slam_toolbox", params_file=own, **arguments)
        assert found.items() >= (values | arguments).items()


def test_only_slam_toolbox_turns_place_radius_on(given, tmp_path):
    own = tmp_path / "own.yaml"
    own.write_text("/**:\n  ros__parameters: {cluster_size: 10}\n")
    for arguments in ({}, {"state_file": "a.db"}, {"params_file": own}):
        assert given("slam_toolbox", **arguments)["place_radius"] == 0.3
        assert "place_radius" not in given("map_clustering", **arguments)


def test_the_pose_goes_to_the_node_or_through_the_recorder(given):
    assert given("map_clustering", pose="amcl_pose")["pose"] == "/amcl_pose"
    assert given("place_recorder", "place_recorder", pose="amcl_pose")["pose"] == "/amcl_pose"
    assert given("place_recorder", pose="amcl_pose")["pose"] == "/place_recorder/pose"


@pytest.mark.parametrize(
    ("bridge", "executable"), [("ros_gz", "parameter_bridge"), ("builtin", "gazebo_bridge")]
)
def test_the_simulation_has_one_bridge(tmp_path, bridge, executable):
    commands = commands_of("gazebo.launch.xml", tmp_path, bridge=bridge)
    assert [name for name in commands if "bridge" in name] == [executable]
