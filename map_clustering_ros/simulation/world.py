"""A Gazebo world from a floor plan. It is all boxes and spheres, so nothing is downloaded."""

import math
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, fromstring, register_namespace, tostring

from map_clustering_ros.simulation.floor_plan import WALL_THICKNESS, FloorPlan, Point, centre_of

_WALL_HEIGHT = 0.8  # Metres: above the laser, and low enough to look over.
_WALL_COLOUR = "0.35 0.45 0.6 1"
_UNSEEN_GUI_PLUGINS = ("GzSceneManager", "InteractiveViewControl", "CameraTracking")


def world_of(plan: FloorPlan, real_time_factor: float = 1.0) -> str:
    """The world as SDF."""
    root = fromstring(files(__package__).joinpath("world.sdf").read_text(encoding="utf-8"))
    _set(root, ".//real_time_factor", real_time_factor)
    _set(root, ".//model[@name='robot']/pose", *centre_of(plan.start), 0, 0, 0, 0)
    width, depth = centre_of((max(plan.wall_cells)[0], max(y for _, y in plan.wall_cells)))
    height = 2 + 0.65 * max(width, 1.4 * depth)
    _set(root, ".//camera_pose", width / 2, depth / 2 - 0.45 * height, height, 0, 1.2, math.pi / 2)
    for name in _UNSEEN_GUI_PLUGINS:
        _add_unseen_plugin(_find(root, ".//gui"), name)
    for number, (start, end) in enumerate(plan.walls):
        _add_wall(_find(root, ".//link[@name='walls']"), f"wall_{number}", start, end)
    register_namespace("gz", "http://gazebosim.org/schema")  # Gazebo goes by the prefix.
    return tostring(root, encoding="unicode")


def _add_wall(link: Element, name: str, start: Point, end: Point) -> None:
    east, north = end[0] - start[0], end[1] - start[1]
    centre = (start[0] + east / 2, start[1] + north / 2, _WALL_HEIGHT / 2)
    size = (math.hypot(east, north) + WALL_THICKNESS, WALL_THICKNESS, _WALL_HEIGHT)
    for kind in ("collision", "visual"):
        part = SubElement(link, kind, name=name)
        SubElement(part, "pose").text = _numbers(*centre, 0, 0, math.atan2(north, east))
        SubElement(SubElement(SubElement(part, "geometry"), "box"), "size").text = _numbers(*size)
    material = SubElement(part, "material")
    for light in ("ambient", "diffuse"):
        SubElement(material, light).text = _WALL_COLOUR


def _add_unseen_plugin(gui: Element, name: str) -> None:
    window = SubElement(SubElement(gui, "plugin", filename=name, name=name), "gz-gui")
    SubElement(window, "property", key="state", type="string").text = "floating"
    SubElement(window, "property", key="showTitleBar", type="bool").text = "false"
    for side in ("width", "height"):
        SubElement(window, "property", key=side, type="double").text = "5"


def _find(root: Element, path: str) -> Element:
    (element,) = root.iterfind(path)
    return element


def _set(root: Element, path: str, *values: float) -> None:
    _find(root, path).text = _numbers(*values)


def _numbers(*values: float) -> str:
    return " ".join(f"{value:g}" for value in values)
