"""Losses, and the estimation of a formula's constants and their covariance."""
