"""The island model: populations that evolve apart for an epoch, each on its own view of the problem."""
