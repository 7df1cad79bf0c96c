"""The `place_recorder` node."""
