"""Generated maps, and discovering a map as a robot would."""
