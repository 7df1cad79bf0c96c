"""The nodes, and helpers for programs that talk to them. Only this package needs ROS 2."""
