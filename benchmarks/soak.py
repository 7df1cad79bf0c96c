"""An hour beside a SLAM at its fastest pace, sped up: do memory and the file follow the map?"""

import time

import numpy as np
from peers import parser_of, pose_graphs, print_header, print_row
from robot import PUBLISHERS, Robot
from slam import Slam
from snapshots import PERIOD, POSES_PER_SNAPSHOT, SNAPSHOTS_PER_CLOSURE

from map_clustering_ros import read_map

ROWS, PATIENCE = 12, 0.1


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--publisher", choices=PUBLISHERS, default="volatile")
    options = parser.parse_args()
    graph = max((case.graph for case in pose_graphs(options, "city10000")), key=len)
    slam, count = Slam(graph, 1), round(60 * options.minutes / PERIOD)
    print_header("Soak", "Minute", "Poses", "Resident MB", "Files MB")
    with Robot(PUBLISHERS[options.publisher], place_radius=0.3) as robot:
        robot.wait_for_node()
        robot.watch("marker_updates")
        for number in range(1, count + 1):
            if number % SNAPSHOTS_PER_CLOSURE == 0:
                slam.close_loop()
            # Once the graph is complete its last poses come and go, as in localization mode.
            if slam.poses + POSES_PER_SNAPSHOT > len(graph):
                slam.poses -= 20
            sent = time.perf_counter()
            robot.publisher.publish(slam.advance(POSES_PER_SNAPSHOT))
            # DDS repairs a lost end of a large message with the next one, or else after 3 s.
            robot.until(lambda: robot.updated_at > sent or time.perf_counter() > sent + PATIENCE)  # noqa: B023
            if number % (count // ROWS) == 0:
                files = sum(each.stat().st_size for each in robot.folder.glob("state*"))
                megabytes = round(robot.resident_bytes() / 1e6), round(files / 1e6, 1)
                print_row(round(number * PERIOD / 60), f"{slam.poses:,}", *megabytes)
        robot.pause(5)
        saved = read_map(robot.state_file)
    positions = [saved.position(2 * pose) for pose in range(slam.poses)]
    assert len(saved) == slam.poses
    assert np.array_equal(positions, slam.positions[: slam.poses])
    print(f"\nThe file has all {len(saved):,} poses where they were last sent.")


if __name__ == "__main__":
    main()
