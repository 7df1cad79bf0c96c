"""The compiled search: windows, the genetic operators and local search."""
