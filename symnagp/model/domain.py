"""Explain why a formula is undefined on a row, and which features cause it."""

import numpy as np

from symnagp.model.state import ModelState
from symnagp.tape.accessors import get_last_tree, list_variable_references
from symnagp.tape.evaluation import evaluate_rows
from symnagp.tape.layout import Tape

_MAX_NAMED_FEATURES = 4


class DomainWarning(RuntimeWarning):
    """Some rows are outside the formula's domain, and their predictions are NaN."""


def describe_undefined_rows(model: ModelState, X: np.ndarray, is_undefined: np.ndarray) -> str:
    """The message of the DomainWarning for the rows of `X` that the mask `is_undefined` selects."""
    row = X[is_undefined.argmax()]
    features = list(dict.fromkeys(list_variable_references(_find_undefined_subtree(model.tape, row)).tolist()))
    if model.ranges is not None:
        is_in_range = (model.ranges[:, 0] <= row) & (row <= model.ranges[:, 1])
        features = [feature for feature in features if not is_in_range[feature]] or features
    summary = f"The formula is undefined on {np.count_nonzero(is_undefined):,} of {len(X):,} rows, and gives NaN there."
    if not features:
        return summary
    causes = [_describe_feature(model, feature, row[feature]) for feature in features[:_MAX_NAMED_FEATURES]]
    return f"{summary} In the first, {' and '.join(causes)}."


def _find_undefined_subtree(tape: Tape, row: np.ndarray) -> Tape:
    """A subtree that is not finite at `row`, although its operands are."""
    X = np.array([row])
    unchecked_operands = tape[:-1]
    while len(unchecked_operands):
        operand = get_last_tree(unchecked_operands)
        if np.isfinite(evaluate_rows(operand, X)[0]):
            unchecked_operands = unchecked_operands[: -len(operand)]
        else:
            tape, unchecked_operands = operand, operand[:-1]
    return tape


def _describe_feature(model: ModelState, feature: int, value: float) -> str:
    name = model.symbols[feature].name
    if np.isnan(value):
        return f"{name!r} is missing"
    if model.ranges is None:
        return f"{name!r} is {value:.6g}"
    low, high = model.ranges[feature]
    return f"{name!r} is {value:.6g} (the training rows have {low:.6g} to {high:.6g})"
