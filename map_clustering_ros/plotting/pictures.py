"""Pictures of a clustering, and of its fitness by generation."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.layout import Layout, Parents
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats.files import replacing
from map_clustering_ros.plotting.colours import PALETTE, Colours
from map_clustering_ros.plotting.outlines import Outlines, spacing_of

if TYPE_CHECKING:
    from map_clustering_ros.core.planning.planner import Plan

_WIDTH = 9.0  # Inches.
_MOST_LABELS = 40


def plot(result: Clustering, path: str | os.PathLike[str], plan: "Plan | None" = None) -> None:
    """Draw the clusters with their outlines, and under them the fitness by generation, if any.

    A result with several alternatives is drawn as those, side by side.
    """
    if len(Clustering.checked(result).alternatives) > 1:
        save(_side_by_side(result.alternatives), path)
        return
    has_history = bool(result.history) and plan is None
    figure, axes = map_figure(result.layout, extra_height=2.0 * has_history)
    parents = tuple(level.parents for level in result.levels[:-1])
    draw_clusters(axes[0], result.layout, Colours(), Outlines(), parents)
    if plan:
        _draw_plan(axes[0], result, plan)
    note = "\nblack lines: the upper levels" if parents else ""
    axes[0].set_title(title_of(result.layout, result.fitness.total) + note)
    if has_history:
        _draw_history(axes[1], result.history)
    save(figure, path)


def _side_by_side(alternatives: Sequence[Clustering]) -> Figure:
    rows = -(-len(alternatives) // 3)
    columns = -(-len(alternatives) // rows)
    width, height = 2 / 3 * map_figure(alternatives[0].layout)[0].get_size_inches()
    figure = Figure((columns * width, rows * (height + 0.5)), constrained_layout=True)
    for number, each in enumerate(alternatives, 1):
        axes = figure.add_subplot(rows, columns, number)
        draw_clusters(axes, each.layout, Colours(), Outlines())
        place = f"{each.distance:,} routes from the best" if number > 1 else "the best"
        axes.set_title(f"{number}: {place}\n{title_of(each.layout, each.fitness.total)}")
    return figure


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def title_of(layout: Layout, fitness: float | None = None) -> str:
    clusters = counted(len(layout.cluster_sizes()), "cluster")
    title = f"{counted(len(layout.positions), 'landmark')} in {clusters}"
    return title if fitness is None else f"{title}, fitness {fitness:.4f}"


def map_figure(layout: Layout, extra_height: float = 0.0) -> tuple[Figure, list[Axes]]:
    """A figure in the map's proportions, with a strip below the map if `extra_height` is given."""
    width, height = np.ptp(layout.positions[:, :2], axis=0) if len(layout.positions) else (0, 0)
    proportion = np.clip(height / width if width else 1.0, 0.3, 1.1)
    heights = [_WIDTH * proportion + 0.5] + ([extra_height] if extra_height else [])
    figure = Figure((_WIDTH, sum(heights)), constrained_layout=True)
    axes = figure.subplots(len(heights), squeeze=False, gridspec_kw={"height_ratios": heights})
    return figure, list(axes[:, 0])


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    with replacing(path) as temporary:
        if temporary.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
            raise MapError("the file name must end as a picture's does, such as in .png")
        figure.savefig(temporary, dpi=140)


def draw_clusters(
    axes: Axes,
    layout: Layout,
    colours: Colours,
    outlines: Outlines,
    parents: Parents = (),
    scaled_as: Layout | None = None,
) -> None:
    """The map from above: clusters in colour, cut routes in grey and upper levels in black."""
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    if len(layout.positions) == 0:
        return
    colours.follow(layout)
    rgb, flat = colours.rgb(layout.cluster_ids) / 255, layout.positions[:, :2]
    is_cut, whole = layout.is_cut(), scaled_as or layout
    spacing, extent = spacing_of(whole), np.ptp(whole.positions[:, :2], axis=0).max()
    dot = float(np.clip(0.3 * 72 * _WIDTH * spacing / max(extent, spacing), 0.5, 6))

    lowest = outlines.follow(layout)
    for level, upper in enumerate(outlines.above(layout, lowest, parents), 1):
        lines = [ring[:, :2] for rings in upper.values() for ring in rings]
        axes.add_collection(
            LineCollection(lines, colors="0.15", linewidths=level * max(dot / 4, 0.9), zorder=4)
        )
    rings = [(cluster, ring[:, :2]) for cluster in lowest for ring in lowest[cluster]]
    edges = colours.rgb(np.array([cluster for cluster, _ in rings], int)) / 255
    faces = np.column_stack((edges, np.full(len(edges), 0.2)))
    shapes = [ring for _, ring in rings]
    axes.add_collection(
        PolyCollection(shapes, facecolors=faces, edgecolors=edges, linewidths=dot / 5)
    )
    _draw_routes(axes, flat[layout.routes[is_cut]], "0.55", dot / 5)
    inside = layout.routes[~is_cut]
    for colour in PALETTE / 255:
        _draw_routes(axes, flat[inside[(rgb[inside[:, 0]] == colour).all(axis=1)]], colour, dot / 3)
    axes.scatter(flat[:, 0], flat[:, 1], s=dot**2, c=rgb, linewidths=0, zorder=3)


def _draw_routes(axes: Axes, segments: Array, colour: "Array | str", width: float) -> None:
    # One line with gaps is drawn ten times as fast as a collection of lines.
    x, y = (
        np.concatenate((segments, np.full((len(segments), 1, 2), np.nan)), axis=1).reshape(-1, 2).T
    )
    axes.plot(x, y, color=colour, linewidth=width)


def _draw_plan(axes: Axes, result: Clustering, plan: "Plan") -> None:
    x, y, _ = np.array([result.graph.position(landmark) for landmark in plan.landmarks]).T
    axes.plot(x, y, "k", linewidth=2.5, zorder=5, label=f"the plan, at cost {plan.cost:,.6g}")
    axes.plot(x[0], y[0], "wo", markeredgecolor="k", zorder=6, label="start")
    axes.plot(x[-1], y[-1], "w*", markeredgecolor="k", markersize=13, zorder=6, label="goal")
    crossed = np.array([result.assignment[landmark] for landmark in plan.landmarks])
    for cluster in plan.clusters if len(plan.clusters) <= _MOST_LABELS else ():
        steps = np.flatnonzero(crossed == cluster)
        middle = steps[len(steps) // 2]
        axes.annotate(
            str(cluster), (x[middle], y[middle]), (5, 5), textcoords="offset points", zorder=7
        )
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncol=3, frameon=False)


def _draw_history(axes: Axes, history: Sequence[float]) -> None:
    axes.plot(range(1, len(history) + 1), history, marker="." if len(history) < 30 else None)
    axes.set(xlabel="generation", ylabel="best fitness")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(alpha=0.3)
