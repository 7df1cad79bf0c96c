"""The genetic algorithm: chromosomes, operators, niching and the two engines."""
