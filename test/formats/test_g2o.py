import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from map_files import arcs_of, positions_of

from map_clustering_ros import MapError, read_map

CLEAN = """# VERTEX_SE2 9 9 9 9
VERTEX_SE2 0 0 0 0
VERTEX_SE2 1 1.5 -2e-1 1.57
VERTEX_XY 20 3 4
FIX 0
EDGE_SE2 0 1 1.5 0 0 1 0 0 1 0 1
EDGE_PRIOR_SE2 1 0 0 0 1 0 0 1 0 1
ROBOTLASER1 0 -1.5 3.1
EDGE_SE2_XY 1 20 4 -1 1 0 1
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "run.g2o").write_bytes(text.encode(encoding))
        return read_map(tmp_path / "run.g2o")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.split("\n", 1)[1].replace("\n", " \r\n\r\n  "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", " \t" * 40),
        CLEAN.replace("\n", " # noted\n"),
        CLEAN.replace(" 20 ", ' "20" '),
        "\n".join(reversed(CLEAN.splitlines())),
        CLEAN + CLEAN,
    ],
    ids=range(9),
)
def test_a_pose_graph_reads_alike_however_it_was_saved(read, text):
    graph = read(text)
    assert positions_of(graph) == {0: (0, 0, 0), 1: (1.5, -0.2, 0), 20: (3, 4, 0)}
    assert set(arcs_of(graph)) == {(0, 1), (1, 0), (1, 20), (20, 1)}


@pytest.mark.parametrize("number", [-3, 10**17 + 1, (ord("x") << 56) + 1, 2**64 - 1])
def test_ids_of_any_size_stay_exact(read, number):
    graph = read(CLEAN.replace(" 20 ", f" {number} "))
    assert graph.position(number) == (3, 4, 0)
    assert (1, number) in arcs_of(graph)


def test_points_that_are_counted_apart_from_poses_stay_apart(read):
    graph = read(CLEAN.replace(" 20 ", " 1 "))
    assert positions_of(graph) == {0: (0, 0, 0), 1: (1.5, -0.2, 0), "l1": (3, 4, 0)}
    assert (1, "l1") in arcs_of(graph)


def test_missing_vertices_follow_odometry_and_not_loop_closures(read):
    turn = math.pi / 2
    graph = read(
        f"EDGE_SE2 0 3 9 9 0\nEDGE_SE2 0 1 2 0 {turn}\nEDGE_SE2 2 1 0 1 {-turn}\n"
        "EDGE_SE2 2 3 2 0 0\nEDGE_SE2_XY 1 7 5 0\nEDGE_SE2 10 11 1 0 0"
    )
    expected = {0: (0, 0), 1: (2, 0), 2: (2, 1), 3: (0, 1), 7: (2, 5), 10: (0, 0), 11: (1, 0)}
    assert positions_of(graph) == {k: pytest.approx((*at, 0)) for k, at in expected.items()}


def test_a_point_is_placed_through_its_sensor_and_a_pose_by_euler_angles(read):
    graph = read(
        "PARAMS_SE3OFFSET 4 0 0 1 0 0 0 1\nVERTEX_SE3:QUAT 0 5 0 0 0 0 1 1\n"
        f"EDGE_SE3_TRACKXYZ 0 9 4 2 0 0\nEDGE3 0 1 0 0 0 {math.pi / 2} {math.pi / 2} 0\n"
        "EDGE3 1 2 1 2 3 0 0 0"
    )
    assert graph.position(9) == pytest.approx((5, 2, 1))
    assert graph.position(2) == pytest.approx((8, 2, -1))


def test_a_quaternion_of_zeros_is_no_turn(read):
    graph = read("VERTEX_SE3:QUAT 0 5 0 0 0 0 0 0\nEDGE_SE3:QUAT 0 1 1 2 3 0 0 0 0")
    assert graph.position(1) == (6, 2, 3)


def rotated(quaternion, vector):
    axis, w = quaternion[:3], quaternion[3]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector)


@given(seed=st.integers(0, 10**6), count=st.integers(2, 30))
def test_exact_steps_in_any_order_give_back_the_poses(read, seed, count):
    rng = np.random.default_rng(seed)
    at, turns = rng.normal(size=(count, 3)), rng.normal(size=(count, 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    order = rng.permutation(count)
    lines = [["VERTEX_SE3:QUAT", each, *at[each], *turns[each]] for each in order[::7]]
    for index in range(1, count):
        start, end = rng.permutation([order[index], rng.choice(order[:index])])
        back = turns[start] * (-1, -1, -1, 1)
        (u, s), (v, t) = (back[:3], back[3]), (turns[end, :3], turns[end, 3])
        turn = *(s * v + t * u + np.cross(u, v)), s * t - u @ v
        lines.append(["EDGE_SE3:QUAT", start, end, *rotated(back, at[end] - at[start]), *turn])
    graph = read("\n".join(" ".join(map(str, line)) for line in lines))
    assert np.array([graph.position(each) for each in range(count)]) == pytest.approx(at)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line is a vertex or an edge"),
        ("1 2 3\n", "no line is a vertex or an edge"),
        (CLEAN + "EDGE_SE2 0 1 1.", "line 10: EDGE_SE2 needs pose pose x y yaw"),
        (CLEAN.replace("1.5 -", "1,5 -"), "line 3: expected a number, not '1,5'"),
        (CLEAN.replace("3 4", "3 nan"), "line 4: expected a finite number, not 'nan'"),
        (CLEAN.replace("3 4", "3 1e30"), "landmark 20 needs finite coordinates"),
        (CLEAN.replace("SE2 0 1", "SE2 0 1b"), "line 6: expected an integer id, not '1b'"),
        (CLEAN + "VERTEX_SE2 1 7 7 0", "line 3: vertex 1 is listed twice"),
        (CLEAN + "EDGE_BEARING_SE2_XY 0 21 1 1", "line 10: vertex 21 has no VERTEX line"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_broken_file_is_named_with_the_line_and_the_cause(read, text, cause):
    with pytest.raises(MapError, match=f"run.g2o: {cause}"):
        read(text)


@pytest.mark.parametrize("shift", range(24))
def test_lines_after_a_long_comment_are_read_whole(read, shift):
    graph = read("#" * (2**16 - shift) + "\nVERTEX_XY 12 3.5 4\nVERTEX_XY 13 5 6")
    assert positions_of(graph) == {12: (3.5, 4, 0), 13: (5, 6, 0)}


def test_another_encoding_is_named(read):
    with pytest.raises(MapError, match="UTF-8"):
        read(CLEAN, "utf-16")
