"""The `map_publisher` node."""
