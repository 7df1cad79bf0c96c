"""How a visualization_msgs/Marker lies in a message's bytes, for reading and for writing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from map_clustering_ros.core.base.errors import InputError


class Coding(NamedTuple):
    """A value in CDR. It starts at a multiple of `alignment`, and a sequence after its length."""

    format: str  # For `struct`, of one value or of one element's parts.
    size: int
    alignment: int
    is_sequence: bool = False


CODINGS = {
    "boolean": Coding("?", 1, 1),
    "int32": Coding("i", 4, 4),
    "uint32": Coding("I", 4, 4),
    "float": Coding("f", 4, 4),
    "double": Coding("d", 8, 8),
    "string": Coding("B", 1, 1, True),  # With a zero byte at its end.
    "sequence<uint8>": Coding("B", 1, 1, True),
    "sequence<geometry_msgs/Point>": Coding("d", 24, 8, True),
    "sequence<std_msgs/ColorRGBA>": Coding("f", 16, 4, True),
    "sequence<visualization_msgs/UVCoordinate>": Coding("f", 8, 4, True),
}


def _header(name: str) -> dict[str, str]:
    return {
        f"{name}.stamp.sec": "int32",
        f"{name}.stamp.nanosec": "uint32",
        f"{name}.frame_id": "string",
    }


def _parts(name: str, parts: str, kind: str) -> dict[str, str]:
    return {f"{name}.{part}": kind for part in parts}


MARKER = {
    **_header("header"),
    "ns": "string",
    "id": "int32",
    "type": "int32",
    "action": "int32",
    **_parts("pose.position", "xyz", "double"),
    **_parts("pose.orientation", "xyzw", "double"),
    **_parts("scale", "xyz", "double"),
    **_parts("color", "rgba", "float"),
    "lifetime.sec": "int32",
    "lifetime.nanosec": "uint32",
    "frame_locked": "boolean",
    "points": "sequence<geometry_msgs/Point>",
    "colors": "sequence<std_msgs/ColorRGBA>",
    "texture_resource": "string",
    **_header("texture.header"),
    "texture.format": "string",
    "texture.data": "sequence<uint8>",
    "uv_coordinates": "sequence<visualization_msgs/UVCoordinate>",
    "text": "string",
    "mesh_resource": "string",
    "mesh_file.filename": "string",
    "mesh_file.data": "sequence<uint8>",
    "mesh_use_embedded_materials": "boolean",
}

# The values of `action` and of `type`.
ADD, MODIFY, DELETE, DELETEALL = range(4)
ARROW, CUBE, SPHERE, CYLINDER, LINE_STRIP, LINE_LIST, CUBE_LIST, SPHERE_LIST = range(8)
POINTS, TEXT_VIEW_FACING, MESH_RESOURCE, TRIANGLE_LIST = range(8, 12)


def check_layout(marker: Any) -> None:
    """Refuse a distribution whose Marker would be misread."""
    fields = dict(_fields_of(marker))
    if list(fields.items()) != list(MARKER.items()):
        differing = sorted({name for name, _ in fields.items() ^ MARKER.items()})
        raise InputError(
            "this ROS distribution's visualization_msgs/Marker differs from that of Humble to "
            f"Kilted in {', '.join(differing) or 'the order of its fields'}, and cannot be read"
        )


def _fields_of(message: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, kind in message.get_fields_and_field_types().items():
        if hasattr(value := getattr(message, name), "get_fields_and_field_types"):
            yield from _fields_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name, kind
