"""Turning the poses and scans of a robot into places and routes, without ROS."""
