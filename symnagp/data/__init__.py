"""Validated training data: the feature schema, the dataset, and the batch that kernels read."""
