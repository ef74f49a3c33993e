"""Matplotlib figures of a model."""
