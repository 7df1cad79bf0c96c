"""Pictures, and the colours and outlines that they share with the RViz markers."""
