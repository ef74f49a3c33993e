"""An island's view of the problem: its rows, its size limit, and the transformations of its target and features."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy

from symnagp.data.batch import Batch, compute_column_bounds
from symnagp.optimize.levenberg_marquardt import Fit
from symnagp.search.fitness import FitnessEvaluator
from symnagp.search.islands.symmetry import Reduction
from symnagp.search.islands.target_transforms import TARGET_TRANSFORMS
from symnagp.search.problem import SearchContext
from symnagp.selection.constraints import ShapeConstraints
from symnagp.tape.bounds import NO_MONOTONICITY
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape


class IslandConfig(NamedTuple):
    row_count: int
    max_size: int
    first_row: int = 0  # in the context's row pool
    surrogate_model: Fit | None = None  # its predictions replace a noisy target
    relative_error_offset: float = 0.0  # if not 0, errors are relative to |target| plus this many standard deviations
    reduction: Reduction | None = None
    target_transform: str | None = None  # a key of TARGET_TRANSFORMS
    target_sign: float = 1.0  # multiplies the target before that transform

    def transform_batch(self, batch: Batch) -> Batch:
        if self.surrogate_model is not None:
            batch = batch._replace(target=evaluate_columns(self.surrogate_model.tape, batch.columns))
        if self.relative_error_offset:
            magnitudes = np.abs(batch.target) + self.relative_error_offset * batch.target.std()
            batch = batch._replace(sqrt_weights=batch.sqrt_weights * (np.median(magnitudes) / magnitudes))
        if self.reduction:
            batch = self.reduction.transform_batch(batch)
        if self.target_transform:
            batch = TARGET_TRANSFORMS[self.target_transform].transform_batch(batch, self.target_sign)
        return batch

    def invert_transform(self, tape: Tape) -> Tape:
        """The formula for the original problem, given one for the transformed batch."""
        if self.target_transform:
            tape = TARGET_TRANSFORMS[self.target_transform].invert_transform(tape, self.target_sign)
        return self.reduction.invert_transform(tape) if self.reduction else tape

    def get_symbols(self, context: SearchContext) -> tuple[sympy.Symbol, ...]:
        return sympy.symbols(f"u:{len(self.reduction.variables)}") if self.reduction else context.symbols

    def create_evaluator(self, context: SearchContext) -> FitnessEvaluator:
        batch = self.transform_batch(context.sample_batch(self.first_row, self.row_count))
        constraints = replace(context.constraints, max_size=self.max_size)
        # In a transformed problem monotonicity is not checked. The main island checks each migrant.
        if self.reduction:
            constraints = ShapeConstraints(compute_column_bounds(batch.columns), self.max_size)
        elif self.target_transform:
            constraints = replace(constraints, monotonicity=NO_MONOTONICITY)
        removed_noise = 0.0 if self.surrogate_model is None else self.surrogate_model.loss / context.random_row_count
        row_count = min(self.row_count, context.random_row_count)
        return FitnessEvaluator(batch, row_count, constraints, context.config.fitness, removed_noise)
