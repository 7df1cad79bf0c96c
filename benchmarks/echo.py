"""The node's peers: an echo of `echo_in`, and empty subscribers of `sink` and of `unread` bytes."""

import itertools
import signal
from contextlib import suppress

import rclpy
from std_msgs.msg import Empty
from visualization_msgs.msg import MarkerArray

BURST = 10_000


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node, count = rclpy.create_node("echo"), itertools.count(1)
    echo = node.create_publisher(MarkerArray, "echo_out", 10)
    done = node.create_publisher(Empty, "sink_full", 10)
    node.create_subscription(MarkerArray, "echo_in", echo.publish, 10)
    node.create_subscription(
        MarkerArray, "sink", lambda _: next(count) % BURST or done.publish(Empty()), BURST
    )
    node.create_subscription(MarkerArray, "unread", lambda _: done.publish(Empty()), 10, raw=True)
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    with suppress(KeyboardInterrupt):
        while True:
            executor.spin_once(0.5)
    node.destroy_node()


if __name__ == "__main__":
    main()
