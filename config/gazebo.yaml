# The nodes of the simulation.
/**/place_recorder:
  ros__parameters:
    robot_radius: 0.2
    laser_pose: [0.12, 0.06, 0.28, 0.0, 0.0, 0.6]
    require_scan: true
    map_frame: map
/**/map_clustering:
  ros__parameters:
    cluster_size: 15
/**/tour_driver:
  ros__parameters:
    speed: 1.0
