"""The programs that run a simulated robot in Gazebo."""
