"""Reading and writing a MarkerArray's bytes, beside rclpy's own serializer."""

import contextlib
import math
import os
import random
import subprocess
import sys
from array import array
from functools import reduce

import numpy as np
import pytest
from geometry_msgs.msg import Point
from rclpy.serialization import deserialize_message, serialize_message
from sending import lines, route, sphere
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray, UVCoordinate

from map_clustering_ros import InputError, MapError
from map_clustering_ros.live_map.reports import GIVEN, Scope
from map_clustering_ros.ros.clustering_node import marker_layout as layout
from map_clustering_ros.ros.clustering_node import marker_reader as reader
from map_clustering_ros.ros.clustering_node.input_markers import read_report
from map_clustering_ros.ros.clustering_node.marker_writer import serialized

ELEMENTS = {
    "points": (Point, "xyz"),
    "colors": (ColorRGBA, "rgba"),
    "uv_coordinates": (UVCoordinate, "uv"),
}


def random_fields(rng):
    def value(name, kind):
        if name in ELEMENTS:
            count, width = rng.choice((0, 0, 1, 2, 5)), len(ELEMENTS[name][1])
            return np.reshape(
                [rng.randrange(-99, 99) / 4 for _ in range(count * width)], (count, width)
            )
        return {
            "boolean": rng.random() < 0.5,
            "int32": rng.choice((0, 2, 3, 4, 5, rng.randrange(-(2**31), 2**31))),
            "uint32": rng.randrange(2**32),
            "string": rng.choice(
                ("", "1 2", "4,5 6 7", "".join(rng.choices("aü /", k=rng.randrange(9))))
            ),
            "sequence<uint8>": list(rng.randbytes(rng.randrange(9))),
        }.get(kind, rng.randrange(-99, 99) / 4)

    return {name: value(name, kind) for name, kind in layout.MARKER.items()}


def as_message(fields):
    marker = Marker()
    for name, value in fields.items():
        if name in ELEMENTS:
            kind, parts = ELEMENTS[name]
            value = [kind(**dict(zip(parts, row, strict=True))) for row in value.tolist()]
        *path, last = name.split(".")
        setattr(reduce(getattr, path, marker), last, array("B", value) if last == "data" else value)
    return marker


@pytest.mark.parametrize("seed", range(30))
def test_both_byte_orders_are_read_and_written_as_rclpy_does(seed):
    rng = random.Random(seed)
    fields = [random_fields(rng) for _ in range(seed % 6)]
    message = MarkerArray(markers=list(map(as_message, fields)))
    ours = [serialized(fields, order) for order in "<>"]
    assert [deserialize_message(data, MarkerArray) for data in ours] == [message] * 2
    for data in (serialize_message(message), *ours):
        columns = reader.read_columns(data)
        assert len(columns.fields) == len(fields)
        for row, marker in enumerate(message.markers):
            assert columns.names[columns.labels[row]] == (marker.ns, marker.header.frame_id)
            words = [columns.word(row, each) for each in (reader.ID, reader.TYPE, reader.ACTION)]
            assert (*words, columns.text(row)) == (
                marker.id,
                marker.type,
                marker.action,
                marker.text,
            )
            (pose, _), (start, count) = columns.fields[row, [reader.POSE, reader.POINTS]]
            assert columns.doubles[pose // 8 + 6] == marker.pose.orientation.w
            assert (
                columns.doubles[start // 8 :][: 3 * count].tolist()
                == fields[row]["points"].ravel().tolist()
            )


def fuzz():
    rng, outcomes = random.Random(0), set()
    for _ in range(100):
        fields = [random_fields(rng) | {"header.frame_id": ""} for _ in range(3)]
        whole = serialized(fields, rng.choice("<>"))
        for _ in range(100):
            data = bytearray(whole)
            for _ in range(rng.randrange(1, 4)):
                at = rng.randrange(len(data) // 4) * 4
                data[at : at + 4] = rng.choice(
                    (b"\xff" * 4, b"\xff\xff\xff\x7f", bytes(4), rng.randbytes(1) + bytes(3))
                )
            with contextlib.suppress(MapError):
                outcomes.add("begun")
                report, _ = read_report(bytes(data), "", Scope(), "", lambda _: None)
                outcomes.add(len(report.items) > 0)
                assert np.isfinite(report.points).all()
    assert outcomes == {"begun", True, False}


@pytest.mark.process
def test_corrupt_bytes_are_never_read_out_of_bounds(tmp_path):
    """With numba's checks on every index, which raise an IndexError."""
    environment = {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", "from test_marker_bytes import fuzz; fuzz()"]
    subprocess.run(command, env=os.environ | environment, check=True)


def test_every_cut_array_is_refused():
    data = serialized([random_fields(random.Random(1)) for _ in range(2)])
    for length in range(len(data)):
        with pytest.raises(MapError):
            reader.read_columns(data[:length])


def test_a_marker_with_other_fields_is_named_at_the_start():
    class Older(Marker):
        @classmethod
        def get_fields_and_field_types(cls):
            return {
                k: v for k, v in Marker.get_fields_and_field_types().items() if k != "mesh_file"
            }

    layout.check_layout(Marker())
    with pytest.raises(InputError, match=r"mesh_file\.data, mesh_file\.filename"):
        layout.check_layout(Older())
    constants = {k: v for k, v in vars(layout).items() if hasattr(Marker, k) and k.isupper()}
    assert {k: getattr(Marker, k) for k in constants} | {"MODIFY": 1} == constants


@pytest.mark.parametrize(
    ("marker", "cause"),
    [
        (sphere(1, (2e9, 0)), "finite coordinates"),
        (sphere(1, ()) | {"action": 7}, "action 7"),
        (sphere(1, ()) | {"type": 44}, "type 44"),
        (lines(1, [(0, 0)], kind=layout.ARROW), "needs 2 points, not 1"),
        (lines(1, []) | {"pose.orientation.z": math.nan}, "finite"),
        (route(1, "2 3"), "even number of ids, not 3"),
        (route(1, "2 3", one_way=True), "needs 2 ids, not 3"),
        (route(1, "2 3 4", one_way=True) | {"action": layout.DELETE}, "several routes"),
        (route(1, -(2**31) - 1), "32 bits"),
        *((route(1, text), "must name landmarks") for text in ("", "-", "2.5", "2-3", "--2")),
    ],
)
def test_a_bad_marker_is_refused_with_its_cause(marker, cause):
    refusals = []
    report, _ = read_report(serialized([marker]), "landmarks", Scope(), "", refusals.append)
    assert (len(refusals), cause in refusals[0], (report.items["verdict"] == GIVEN).any()) == (
        1,
        True,
        False,
    )


def test_ids_in_text_may_be_negative_and_set_apart_by_blanks_or_commas():
    marker = route(f" {-(2**31)},\t", f"{2**31 - 1}\n")
    report, _ = read_report(serialized([marker]), "landmarks", Scope(), "", pytest.fail)
    assert report.items[["start", "end"]].tolist() == [(-(2**31), 2**31 - 1)]
