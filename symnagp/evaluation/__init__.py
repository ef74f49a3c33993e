"""Hold-out splits, cross-validated comparison of methods, and its HTML report."""
