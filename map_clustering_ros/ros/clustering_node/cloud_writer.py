"""A cloud's bytes from a blank one's, since rclpy would take longer than the search."""

import struct
from functools import lru_cache
from typing import Any

import numpy as np
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.ros.clouds import write_cloud

_MARK = 0x7E7E7E7E  # Stands for the fields that are to be found in a blank cloud.


def serialized_cloud(nanoseconds: int, frame: str, points: Array) -> bytes:
    start, before_width, before_row_step = _blank(frame, points.dtype)
    stamp = struct.pack("=iI", *divmod(nanoseconds, 10**9))
    width, sizes = struct.pack("=I", len(points)), struct.pack("=II", points.nbytes, points.nbytes)
    is_dense = b"\1"
    return b"".join(
        (start, stamp, before_width, width, before_row_step, sizes, points.tobytes(), is_dense)
    )


@lru_cache(8)
def _blank(frame: str, layout: "np.dtype[Any]") -> tuple[bytes, bytes, bytes]:
    cloud = write_cloud(Header(frame_id=frame), np.empty(0, layout))
    cloud.width = cloud.row_step = _MARK
    head, fields, _ = serialize_message(cloud).rsplit(struct.pack("=I", _MARK), 2)
    return head[:4], head[12:], fields
