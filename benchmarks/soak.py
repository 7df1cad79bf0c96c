"""Send 100,000 arrivals through the node, with removals, loop closures and service calls."""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
from nav_msgs.srv import GetPlan
from node import call, pause, started
from peers import print_header, print_row
from visualization_msgs.msg import MarkerArray

from map_clustering_ros import MapGraph, read_map
from map_clustering_ros.core.batch import layout_of
from map_clustering_ros.core.clusterer import warm_up
from map_clustering_ros.core.metrics import metrics_of
from map_clustering_ros.ros.demo import Demo
from map_clustering_ros.ros.discoveries import landmark_marker, point_of, removal
from map_clustering_ros.ros.qos import LATCHED
from map_clustering_ros.simulation.discovery import arrivals
from map_clustering_ros.simulation.maps import town

PERIOD = 1000  # Arrivals between loop closures, each with a removal of 20 and a plan.


def disturb(bench: Demo, model: MapGraph, rng: random.Random) -> None:
    known, markers = list(model), []
    for share, landmark in enumerate(known[-300:]):
        model.add_landmark(landmark, np.add(model.position(landmark), (share / 10, 0, 0)))
        markers.append(landmark_marker(landmark, model.position(landmark)))
    for landmark in rng.sample(known, 20):
        model.remove_landmark(landmark)
        markers.append(removal(landmark_marker(landmark, (0, 0))))
    bench.publisher.publish(MarkerArray(markers=markers))
    request, client = (
        GetPlan.Request(tolerance=500.0),
        bench.node.create_client(GetPlan, "map_clustering/plan"),
    )
    request.goal.pose.position = point_of(model.position(rng.choice(list(model))))
    bench.until(client.service_is_ready)
    bench.until(client.call_async(request).done)
    bench.node.destroy_client(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arrivals", type=int, default=100_000)
    steps, model, rng = arrivals(town(parser.parse_args().arrivals)), MapGraph(), random.Random(0)
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        files = {"state_file": f"{folder}/soak.db", "export_file": f"{folder}/soak.csv"}
        with started(**files) as bench:
            bench.node.create_subscription(
                MarkerArray, "map_clustering/markers", len, LATCHED, raw=True
            )
            print_header("Soak", "Arrivals", "Median ms", "99th ms", "Resident MB", "State file MB")
            for done, (step, _) in enumerate(zip(steps, bench.discover(steps), strict=True), 1):
                model.add_landmark(step.landmark, step.position)
                for route in step.routes:
                    model.add_route(*route)
                if done % PERIOD == 0:
                    disturb(bench, model, rng)
                if done % (len(steps) // 5) == 0:
                    call(bench, "recluster")
                    call(bench, "export")
                    pages = int(Path(f"/proc/{bench.process.pid}/statm").read_text().split()[1])
                    times = 1000 * np.percentile(bench.seconds[-len(steps) // 5 :], (50, 99))
                    sizes = pages * 4096, Path(files["state_file"]).stat().st_size
                    print_row(
                        f"{done:,}",
                        *(f"{each:.1f}" for each in times),
                        *(round(each / 1e6) for each in sizes),
                    )
            pause(bench, 1)
            from_updates = dict(bench.assignments.cluster_of)
            assert bench.final_assignment() == from_updates, "updates and the full cloud differ"
        saved = read_map(files["state_file"])
    assert {each: saved.position(each) for each in saved} == {
        each: model.position(each) for each in model
    }
    assert {frozenset(each[:2]) for each in saved.routes()} == {
        frozenset(each[:2]) for each in model.routes()
    }
    assert not metrics_of(layout_of(model, from_updates)[0]).disconnected
    print(f"\nAll {len(model):,} landmarks and {model.route_count:,} routes are there.")


if __name__ == "__main__":
    main()
