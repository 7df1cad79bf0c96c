"""The `map_clustering` node."""
