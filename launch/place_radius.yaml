# The launch argument, under a key that comes after all those of params_file.
/**/**:
  ros__parameters:
    place_radius: $(var place_radius)
