"""A clustered map, drawn over the floor plan that the robot drove through."""

import os
from collections.abc import Sequence

import numpy as np
from matplotlib.collections import PolyCollection

from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.plotting.outlines import Outlines
from map_clustering_ros.plotting.pictures import counted, draw_clusters, map_figure, save
from map_clustering_ros.simulation.floor_plan import FloorPlan, Point


def plot_over_plan(
    layout: Layout, plan: FloorPlan, trail: Sequence[Point], path: str | os.PathLike[str]
) -> None:
    figure, (axes,) = map_figure(layout)
    axes.plot(*np.transpose(trail), color="0.6", linewidth=0.6, linestyle=":", zorder=0)
    draw_clusters(axes, layout, Colours(), Outlines())
    outlines = [np.array(shape.exterior.coords) for shape in plan.wall_shapes()]
    axes.add_collection(PolyCollection(outlines, color="0.15", linewidths=0, zorder=4))
    axes.autoscale_view()
    places, clusters = len(layout.positions), len(layout.cluster_sizes())
    axes.set_title(f"{places:,} places in {counted(clusters, 'cluster')}; dotted, the way driven")
    save(figure, path)
