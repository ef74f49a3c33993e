"""Simplify a fitted formula, and verify on its training rows that its predictions do not change."""

import numpy as np

from symnagp.data.batch import compute_target_scale
from symnagp.data.row_sample import RowSample
from symnagp.expression.simplify import simplify_tape
from symnagp.optimize.objective import Objective
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape

_MAX_VERIFIED_ROWS = 2048
_SCALE_TOLERANCE = 1e-10  # relative to the target's standard deviation
_VALUE_TOLERANCE = 1e-14  # relative to each prediction


def simplify_fitted_tape(tape: Tape, objective: Objective) -> Tape:
    dataset = objective.dataset
    sample = RowSample(dataset, _MAX_VERIFIED_ROWS)
    with np.errstate(all="ignore"):
        expected = evaluate_columns(*sample.bind_tape(tape))
        # A row with more weight in the loss has a smaller scale, and so a tighter tolerance.
        row_scales = 1 / (objective.batch.sqrt_weights[sample.rows] * dataset.row_count**0.5)
        row_scales = np.minimum(compute_target_scale(dataset.y), row_scales)
        tolerances = _SCALE_TOLERANCE * row_scales + _VALUE_TOLERANCE * np.abs(expected)

        def is_equivalent(candidate: Tape) -> bool:
            actual = evaluate_columns(*sample.bind_tape(candidate))
            return bool((np.abs(actual - expected) <= tolerances).all())

        return simplify_tape(tape, dataset.symbols, dataset.variable_bounds, is_equivalent)
