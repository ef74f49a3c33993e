"""The fitted formula: prediction, metrics, constants, the Pareto front and serialization."""
