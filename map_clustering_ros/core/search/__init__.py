"""The fitness, the clustering as it stands, and local search on a window of it."""
