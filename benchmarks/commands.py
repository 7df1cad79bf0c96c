"""Time each command as a user runs it, start-up included."""

import subprocess
import sys
import tempfile
from functools import partial

from peers import print_header, print_row, timed

from map_clustering_ros import cluster, warm_up, write_map
from map_clustering_ros.simulation.maps import town

SIZES = (200, 10_000, 100_000)
COMMANDS = (
    "--help",
    "cluster MAP --effort quick",
    "cluster MAP",
    "cluster MAP --effort quick -o out.geojson",
    "cluster MAP --effort quick --plot out.png",
    "score MAP MAP",
    "plan MAP 0 199",
    "replay MAP",
)


def main() -> None:
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            write_map(cluster(town(size), effort="quick"), f"{folder}/{size}.json")
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        print_header("Seconds, by landmarks", "Command", *(f"{size:,}" for size in SIZES))
        for command in COMMANDS:
            words = (command.replace("MAP", f"{size}.json").split() for size in SIZES)
            calls = (
                partial(run, [sys.executable, "-m", "map_clustering_ros", *each]) for each in words
            )
            print_row(f"`{command}`", *(f"{timed(call, 1):.2f}" for call in calls))


if __name__ == "__main__":
    main()
