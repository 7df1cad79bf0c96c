"""Rate a clustering from anywhere, and name its disconnected clusters."""

import argparse

from map_clustering_ros.cli.options import settings_of

SETTINGS = ("cluster_size", "max_radius", "radius_fraction", "place_radius", "weights")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP")
    parser.add_argument(
        "result", metavar="RESULT", help="a file that gives each landmark a cluster"
    )


def run(options: argparse.Namespace) -> int:
    from map_clustering_ros.cli.report import print_clustering, print_row
    from map_clustering_ros.core.batch import layout_of, scored
    from map_clustering_ros.core.metrics import metrics_of
    from map_clustering_ros.core.search.fitness import RADIUS_SLACK
    from map_clustering_ros.formats import read_assignment, read_map
    from map_clustering_ros.formats.files import naming

    settings, graph = settings_of(options), read_map(options.map)
    assignment = read_assignment(options.result, graph)
    with naming(options.result):
        layout, names = layout_of(graph, assignment)
    result = scored(graph, assignment, **settings)
    layout = layout._replace(founders=result.layout.founders)
    print_clustering(layout, result.fitness)
    figures = metrics_of(layout)
    print_row("spread of sizes", f"{figures.size_spread:.1%}")
    print_row("distance to centre", f"{figures.rms_distance:.2f} m root mean square")
    is_over = 0 < settings.get("max_radius", 0) < figures.largest_radius - RADIUS_SLACK
    print_row("largest radius", f"{figures.largest_radius:.2f} m" + is_over * ", over max_radius")
    disconnected = ", ".join(str(names[number]) for number in figures.disconnected)
    print_row("disconnected clusters", disconnected or "none")
    if layout.founders is not None:
        is_astray = layout.cluster_ids != layout.cluster_ids[layout.founders]
        print_row("divided places", len(set(layout.founders[is_astray].tolist())) or "none")
    return 0
