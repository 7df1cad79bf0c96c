"""Serializing markers of many points without a Python object for each: forty times as fast."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.ros.discoveries import point_of

_PLACEHOLDER = (1.2345678901234e301, -9.8765432109876e302, 5.5566677788899e303)
_PLACEHOLDER_BYTES = struct.pack("=3d", *_PLACEHOLDER)


class Layer(NamedTuple):
    marker: Marker  # Without points and colours.
    points: Array  # (n, 3)
    rgb: Array | None  # (n, 3) bytes


def serialized(layers: Sequence[Layer], others: Sequence[Marker]) -> bytes:
    """A MarkerArray of a DELETEALL, the layers that have points, and the other markers.

    rclpy serializes each layer with one known point, which is then exchanged for the real ones.
    So nothing here depends on the other fields of a Marker, which differ between distributions.
    Points and colours are multiples of 8 bytes long, and leave what follows aligned.
    """
    layers = [layer for layer in layers if len(layer.points)]
    for layer in layers:
        layer.marker.points = [point_of(_PLACEHOLDER)]
    markers = [Marker(action=Marker.DELETEALL), *(layer.marker for layer in layers), *others]
    markers[0].header = markers[-1].header
    *heads, rest = serialize_message(MarkerArray(markers=markers)).split(_PLACEHOLDER_BYTES)
    parts: list[bytes] = []
    for layer, head in zip(layers, heads, strict=True):
        # Before the point comes its count, 1, and perhaps padding. Before that is `frame_locked`.
        count_at = len(head) - (8 if head[-8] == 1 else 4)
        colours = np.full(
            (0 if layer.rgb is None else len(layer.rgb), 4), layer.marker.color.a, "=f4"
        )
        if layer.rgb is not None:
            colours[:, :3] = layer.rgb / np.float32(255)
        parts += [
            head[4 * bool(parts) : count_at],  # Past the empty list of colours of the layer before.
            struct.pack("=I", len(layer.points)).ljust(len(head) - count_at, b"\0"),
            layer.points.astype("=f8", copy=False).tobytes(),
            struct.pack("=I", len(colours)),
            colours.tobytes(),
        ]
    return b"".join([*parts, rest[4 * bool(parts) :]])
