"""The supervised clusterer's trained model. `python benchmarks/training.py --write` remakes it."""

COEFFICIENTS = {
    "constant": 0.589,
    "in_sphere": 10.379,
    "in_core": 18.066,
    "over_tighter": -1.504,
    "over_looser": -6.37,
    "over_mean": -6.275,
}
