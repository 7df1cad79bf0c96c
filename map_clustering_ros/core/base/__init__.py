"""What all of the package stands on: arrays, compilation, errors and progress bars."""
