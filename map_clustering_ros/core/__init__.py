"""The map, its fitness and the search. Nothing here knows of files, pictures or ROS."""
