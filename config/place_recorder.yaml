# The defaults, to copy and edit. docs/place_recorder.md describes each.
# The clustering node reads this file too: add a /**/map_clustering section for it.
/**/place_recorder:
  ros__parameters:
    spacing: 1.0
    robot_radius: 0.15
    sight_range: 1.8
    laser_pose: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]  # x, y, z, roll, pitch, yaw
    require_scan: false
    max_step: 1.5
    max_speed: 3.0
    map_frame: ""
