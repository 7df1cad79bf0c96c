"""A discovery as an animated GIF."""

import os
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from map_clustering_ros.core.base.progress import with_progress_bar
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.formats.files import replacing
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.plotting.outlines import Outlines
from map_clustering_ros.plotting.pictures import draw_clusters, map_figure, title_of

_FRAME_MS, _LAST_FRAME_MS = 200, 3000


def write_film(frames: Sequence[Layout], path: str | os.PathLike[str]) -> None:
    """Each frame is drawn in the view and at the scale of the last."""
    figure, (axes,) = map_figure(frames[-1])
    figure.set_dpi(64)
    canvas, colours, outlines = FigureCanvasAgg(figure), Colours(), Outlines()
    images = []

    def draw() -> Iterator[float]:
        for number, layout in enumerate(frames, 1):
            axes.clear()
            draw_clusters(axes, layout, colours, outlines, scaled_as=frames[-1])
            axes.update_datalim(frames[-1].positions[:, :2])
            axes.set_axis_off()
            axes.set_title(title_of(layout), size=16)
            canvas.draw()
            images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
            yield number / len(frames)

    for _ in with_progress_bar(draw(), True, "drawing"):
        pass
    # One palette for all frames lets the file hold only what changes.
    palette = images[-1].quantize(128)
    undithered = getattr(Image, "Dither", Image).NONE
    first, *rest = (image.quantize(palette=palette, dither=undithered) for image in images)
    durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    with replacing(path) as temporary:
        first.save(temporary, save_all=True, append_images=rest, duration=durations, loop=0)
