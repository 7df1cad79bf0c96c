"""Map graphs from other input: a robot's poses and scans."""
