"""The map of a running robot: the rules of its input, and keeping it safe. It needs no ROS."""
