"""A picture for RViz as markers: all of it, or what differs from the one before."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.ros.clustering_node.marker_layout import (
    DELETE,
    DELETEALL,
    LINE_LIST,
    POINTS,
    TEXT_VIEW_FACING,
)
from map_clustering_ros.ros.clustering_node.marker_writer import Fields

# Changes go by groups of clusters. RViz is slow with more markers, and fewer would each be large.
GROUPS = 128
# RViz complains of any scale that a type does not use.
_AXES = {LINE_LIST: "x", POINTS: "xy", TEXT_VIEW_FACING: "z"}


class Style(NamedTuple):
    frame: str
    namespace: str
    type: int
    size: float
    grey: float = 1.0
    alpha: float = 1.0

    def fields(self) -> dict[str, object]:
        # The stamp stays zero, so that RViz uses its newest transform, whatever the clock does.
        return {
            "header.frame_id": self.frame,
            "ns": self.namespace,
            "type": self.type,
            "pose.orientation.w": 1.0,
            **{f"scale.{axis}": self.size for axis in _AXES.get(self.type, "xyz")},
            **{f"color.{part}": self.grey for part in "rgb"},
            "color.a": self.alpha,
        }


class Shapes(NamedTuple):
    """One list marker."""

    style: Style
    points: Array  # (n, 3)
    rgb: Array | None  # (n, 3) bytes

    def is_like(self, other: object) -> bool:
        return (
            isinstance(other, Shapes)
            and self.style == other.style
            and self.points.tobytes() == other.points.tobytes()
            and (self.rgb is None or self.rgb.tobytes() == np.asarray(other.rgb).tobytes())
        )

    def fields(self) -> Fields:
        fields = self.style.fields() | {"points": self.points}
        if self.rgb is not None:
            fields["colors"] = colours = np.full((len(self.rgb), 4), self.style.alpha, np.float32)
            colours[:, :3] = self.rgb / np.float32(255)
        return fields


class Label(NamedTuple):
    style: Style
    text: str
    position: tuple[float, ...]

    def is_like(self, other: object) -> bool:
        return self == other

    def fields(self) -> Fields:
        position = {
            f"pose.position.{axis}": at for axis, at in zip("xyz", self.position, strict=True)
        }
        return self.style.fields() | position | {"text": self.text}


class Layer(NamedTuple):
    shapes: Shapes
    owners: Array  # For each point its cluster, which is the same for all points of one shape.


class Picture:
    def __init__(self, frame: str, layers: list[Layer], labels: dict[int, Label]) -> None:
        self.frame, self.labels = frame, labels
        self.layers = [layer for layer in layers if len(layer.owners)]

    @cached_property
    def parts(self) -> dict[tuple[str, int], Shapes | Label]:
        """By namespace and marker id."""
        parts: dict[tuple[str, int], Shapes | Label] = {}
        for (style, points, rgb), owners in self.layers:
            groups = (owners % GROUPS).astype(np.uint8)
            order, ends = np.argsort(groups, kind="stable"), np.bincount(groups).cumsum().tolist()
            points, rgb = (
                points.take(order, axis=0),
                None if rgb is None else rgb.take(order, axis=0),
            )
            for group, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
                if end > start:
                    colours = None if rgb is None else rgb[start:end]
                    parts[style.namespace, group] = Shapes(style, points[start:end], colours)
        return parts | {(each.style.namespace, key): each for key, each in self.labels.items()}


def whole(picture: Picture) -> list[Fields]:
    """A DELETEALL, a marker for each layer, and the labels."""
    labels = ({**label.fields(), "id": key} for key, label in picture.labels.items())
    return [_bare(picture, DELETEALL), *(each.shapes.fields() for each in picture.layers), *labels]


def changes(former: Picture | None, picture: Picture) -> list[Fields]:
    """What makes a display of `former` show `picture`. Without one, whatever the display holds."""
    known, parts = former.parts if former else {}, picture.parts
    gone = [
        _bare(picture, DELETE) | {"ns": ns, "id": key} for ns, key in known.keys() - parts.keys()
    ]
    differing = [
        {**part.fields(), "id": key[1]}
        for key, part in parts.items()
        if not part.is_like(known.get(key))
    ]
    return [*(gone if former else [_bare(picture, DELETEALL)]), *differing]


def _bare(picture: Picture, action: int) -> dict[str, object]:
    return {"header.frame_id": picture.frame, "action": action, "pose.orientation.w": 1.0}
