"""Writing a MarkerArray's bytes from arrays, with no Python object for any point."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from map_clustering_ros.ros.clustering_node.marker_layout import CODINGS, MARKER

# A marker by the names of its layout, with an array for each sequence. What is left out is zero.
Fields: TypeAlias = Mapping[str, Any]

_STEPS = [(name, kind == "string", *CODINGS[kind]) for name, kind in MARKER.items()]


def serialized(markers: Sequence[Fields], byte_order: str = "<") -> bytes:
    payload, length = bytearray(), struct.Struct(f"{byte_order}I").pack
    payload += length(len(markers))
    for marker in markers:
        for name, is_text, code, size, alignment, is_sequence in _STEPS:
            value = marker.get(name)
            if not is_sequence:
                data = bytes(size) if value is None else struct.pack(byte_order + code, value)
            else:
                if is_text:
                    data = (value or "").encode() + b"\0"
                else:
                    data = b"" if value is None else np.asarray(value, byte_order + code).tobytes()
                payload += bytes(-len(payload) % 4) + length(len(data) // size)
            if data:
                payload += bytes(-len(payload) % alignment)
                payload += data
    return bytes((0, byte_order == "<", 0, 0)) + payload
