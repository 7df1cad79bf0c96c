"""Exact cheapest paths, over an overlay of cluster borders."""
