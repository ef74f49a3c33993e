"""Model selection criteria: constraints, description length, noise floors, pruning and snapping."""
