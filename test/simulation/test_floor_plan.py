import math
import re
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from shapely.geometry import LineString

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.simulation.floor_plan import centre_of, parse_floor_plan, read_floor_plan
from map_clustering_ros.simulation.tour import Driver, plan_tour
from map_clustering_ros.simulation.world import world_of

ROOT = Path(__file__).parents[2]
FLAT = (ROOT / "worlds" / "flat.txt").read_text()
WORLDS = sorted((ROOT / "worlds").glob("*.txt"))


def test_a_plan_has_its_walls_rooms_and_start():
    plan = parse_floor_plan("#######\n#..#  #\n#R....#\n#######")
    assert plan.start == (1, 1)
    assert sorted(map(len, plan.rooms)) == [4, 4]
    assert len(plan.walls) == 5
    assert ((2.25, 1.5), (2.25, 2.25)) in plan.walls


def test_a_diagonal_is_a_wall_without_gaps():
    assert len(parse_floor_plan("  #\n # #\n# R #\n # #\n  #").walls) == 4


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FLAT,
        FLAT.replace("\n", "\r\n"),
        FLAT.replace("\n", " \t\n"),
        "\n\n" + FLAT.replace("\n", "\n    ") + "\n\n",
        FLAT.replace(".", " "),
        FLAT.replace("#\n", "# ; <a> & b\n"),
    ],
    ids=["BOM", "CRLF", "trailing", "indented", "blank floor", "comments"],
)
def test_a_plan_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "plan.txt").write_bytes(text.encode())
    assert read_floor_plan(tmp_path / "plan.txt") == parse_floor_plan(FLAT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("; nothing", "is empty"),
        ("###\n#.#\n###", "mark where the robot starts"),
        ("####\n#RR#\n####", "line 2, column 3: a second 'R'"),
        ("###\n#R.\n###", "line 2, column 3: the floor is open"),
        ("#####\n#R#.#\n#####", "line 2, column 4: the robot cannot get"),
        ("####\n#\tR#\n####", "line 2, column 2: '\\t' means nothing"),
        ("#" * 201, "at most 200"),
    ],
)
def test_a_bad_plan_is_refused_with_its_place(text, message):
    with pytest.raises(MapError, match=re.escape(message)):
        parse_floor_plan(text)


@pytest.mark.parametrize("path", WORLDS, ids=lambda path: path.stem)
def test_the_tour_passes_by_every_cell(path):
    plan = read_floor_plan(path)
    tour = plan_tour(plan)
    assert set(tour) <= plan.floor
    assert all(math.dist(*step) == 1 for step in pairwise(tour))
    assert all(min(math.dist(cell, each) for each in tour) <= 1 for cell in plan.floor)


@pytest.mark.parametrize("lag", [0, 6])
def test_the_driver_keeps_off_the_walls_when_it_lags_or_is_carried_away(lag):
    plan = parse_floor_plan(FLAT)
    driver, place, yaw = Driver(plan), complex(*centre_of(plan.start)), 0.0
    commands, ways = [(0.0, 0.0)] * lag, [[]]
    for tick in range(8000):
        if tick == 300:
            place = complex(*centre_of((10, 1)))
            ways.append([])
        ways[-1].append((place.real, place.imag))
        commands.append(driver.steer(ways[-1][-1], yaw, 1.0))
        forward, turn = commands.pop(0)
        place, yaw = place + 0.05 * forward * np.exp(1j * yaw), yaw + 0.05 * turn
    assert driver.progress == 1
    assert min(LineString(way).distance(wall) for way in ways for wall in plan.wall_shapes()) > 0.2


def test_the_world_has_every_wall_and_the_laser_where_the_recorder_expects_it():
    plan = parse_floor_plan(FLAT)
    world = ElementTree.fromstring(world_of(plan))
    assert len(world.findall(".//link[@name='walls']/collision")) == len(plan.walls)
    assert world.find(".//uri") is None
    config = yaml.safe_load((ROOT / "config" / "gazebo.yaml").read_text())
    laser_pose = config["/**/place_recorder"]["ros__parameters"]["laser_pose"]
    assert list(map(float, world.findtext(".//sensor/pose").split())) == laser_pose


def test_a_comment_or_a_blank_line_is_no_row():
    plain = parse_floor_plan("####\n#R.#\n#..#\n####")
    assert parse_floor_plan("####\n#R.#\n; kitchen\n\n#..#\n####") == plain
