"""The settings of the place recorder."""

from dataclasses import dataclass

from map_clustering_ros.core.settings import Declared, setting


@dataclass(frozen=True)
class RecorderSettings(Declared):
    """How far apart places are, and what counts as a way between them."""

    spacing: float = setting(1.0, "Metres between places.", low=0.1, high=100, fixed=True)
    robot_radius: float = setting(
        0.15,
        "Metres. No wall is nearer to the robot, and a route by sight stays this far from walls.",
        low=0.05,
        high=10,
        fixed=True,
    )
    sight_range: float = setting(
        1.8, "Places within this many spacings are joined if the laser sees the way.", high=3
    )
    laser_pose: tuple[float, ...] = setting(
        (0.0,) * 6,
        "The laser on the robot: x, y, z in metres and roll, pitch, yaw in radians.",
        low=-100,
        high=100,
    )
    require_scan: bool = setting(False, "Expect a laser from the start, and warn if no scan comes.")
    max_step: float = setting(
        1.5, "Metres between two poses beyond which the pose has jumped.", low=0.01, high=1000
    )
    max_speed: float = setting(
        3.0, "Metres a second beyond which the pose has jumped.", low=0.01, high=1000
    )
    map_frame: str = setting(
        "", "Frame of the poses; empty: that of the known map, or of the localizer.", fixed=True
    )
