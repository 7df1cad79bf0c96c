"""A running map without ROS: the rules of its input, saving, and queries."""
