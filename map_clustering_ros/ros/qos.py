"""The qualities of service of this package's topics."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_DEEP = 5_000_000  # Not keep-all, which blocks a publisher behind a stalled subscriber.

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=_DEEP)
HISTORY = QoSProfile(depth=_DEEP, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LOSSY_STREAM = QoSProfile(depth=_DEEP, reliability=ReliabilityPolicy.BEST_EFFORT)
UPDATES = QoSProfile(depth=10_000)
SERVICE = QoSProfile(depth=10_000)  # ROS's default of 10 drops the calls beyond that.
MARKER_UPDATES = QoSProfile(depth=100)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
SENSOR = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)  # Hears any publisher.
