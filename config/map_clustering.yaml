# The defaults, to copy and edit. docs/node.md describes each.
# The wildcard makes one file serve robots in any namespace.
/**/map_clustering:
  ros__parameters:
    cluster_size: 30
    max_radius: 0.0
    radius_fraction: 0.5
    # place_radius: 0.0  # Left unset, so that slam_toolbox.launch.xml can make it 0.3.
    weights: [0.2, 0.2, 0.2, 0.2, 0.2]
    engine: memetic
    population_size: 20
    effort: normal
    stability: 0.05
    niching: none
    seed: 0
    warm_start: true
    map_file: ""
    export_file: ""
    map_frame: ""
    # namespaces: [slam_toolbox, slam_toolbox_edges]
    snap_distance: 0.001
    publish_rate: 2.0
    autostart: true
