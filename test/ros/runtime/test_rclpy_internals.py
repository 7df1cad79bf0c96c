"""Each fails where a distribution has changed what rclpy_internals.py relies on."""

import time

from rclpy.lifecycle import LifecycleNode
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from std_msgs.msg import Int32

from map_clustering_ros.ros.qos import HISTORY, STREAM
from map_clustering_ros.ros.runtime import rclpy_internals as internals


def test_overrides_services_and_the_state_machine_can_be_reached(stage):
    node = LifecycleNode("other", parameter_overrides=[Parameter("misspelt", value=3)])
    assert internals.parameter_overrides(node) == {"misspelt": 3}
    (service,) = (each for each in node.services if each.srv_name.endswith("/change_state"))
    internals.answer_every_call(node)
    request = service.srv_type.Request()
    request.transition.id = 200
    assert not service.callback(request, service.srv_type.Response()).success
    internals.release_life_cycle(node)
    node.destroy_node()


def test_raw_subscriptions_wait_and_give_bytes_with_their_info(stage):
    raw = internals.RawSubscriptions(stage.node, Int32, [("numbers", HISTORY), ("numbers", STREAM)])
    publisher = stage.node.create_publisher(Int32, "numbers", 10)
    stage.until(publisher.get_subscription_count)
    start = time.monotonic()
    assert (raw.wait(0.05), time.monotonic() - start >= 0.045) == ([], True)
    publisher.publish(Int32(data=7))
    stage.spin(0.1)  # The executor must leave it alone.
    assert raw.wait(5) == [1]
    data, info = raw.take(1)
    assert data == serialize_message(Int32(data=7))
    assert info["source_timestamp"] > 0
    assert "received_timestamp" in info
    assert raw.take(1) is None
    raw.wake()
    assert raw.wait(600) == []
