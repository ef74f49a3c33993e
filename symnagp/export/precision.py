"""Measurement of the rounding error of a formula in single precision."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np
import sympy

from symnagp.export.print_tree import PrintNode, fold_tree
from symnagp.export.python import NUMPY_FUNCTIONS
from symnagp.export.spec import ExportSpec
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

SAMPLE_COUNT = 2000
BATCH_SIZE = 250  # bounds memory, since the values of every subexpression are kept for a whole batch

type _Batch = dict[sympy.Symbol, np.ndarray]

# By node kind, or by operator name for a call.
_OPERATIONS: dict[str, Callable] = {
    "negation": operator.neg,
    "sum": lambda *terms: reduce(operator.add, terms),
    "product": lambda *factors: reduce(operator.mul, factors),
    "quotient": np.divide,
    "power": np.power,
    "protected_div": lambda a, b: np.where(np.abs(b) <= PROTECTED_DIVISION_THRESHOLD, 1.0, a / b),
    **{operator_name: getattr(np, function_name) for operator_name, function_name in NUMPY_FUNCTIONS.items()},
}


def describe_single_precision_error(root: PrintNode, spec: ExportSpec) -> str:
    """Return a sentence on how much float32 differs from float64 for `root`, on seeded points within `spec.ranges`."""
    if spec.ranges is None:
        return "The single-precision error was not measured, because the model has no training ranges."
    rng = np.random.default_rng(0)
    batches = [_draw_batch(spec, spec.ranges, rng) for _ in range(SAMPLE_COUNT // BATCH_SIZE)]
    with np.errstate(all="ignore"):
        double_values = np.concatenate([_evaluate_tree(root, batch, np.float64) for batch in batches])
        single_values = np.concatenate([_evaluate_tree(root, batch, np.float32) for batch in batches])
        return _describe_difference(single_values, double_values)


def _describe_difference(single_values: np.ndarray, double_values: np.ndarray) -> str:
    description = f"Measured on {SAMPLE_COUNT:,} random points within the training ranges, single precision"
    finite_in_double = np.isfinite(double_values)
    finite_in_both = finite_in_double & np.isfinite(single_values)
    if not finite_in_both.any():
        return f"{description} gives no finite result."

    max_error = np.abs(single_values - double_values)[finite_in_both].max()
    description += f" differs from double by at most {max_error:.2g}"
    if standard_deviation := double_values[finite_in_both].std():
        description += f", which is {max_error / standard_deviation:.2g} of the predictions' standard deviation"
    description += "."
    if nan_count := int(finite_in_double.sum() - finite_in_both.sum()):
        description += f" On {nan_count:,} of the points it gives NaN where double does not."
    return description


def _draw_batch(spec: ExportSpec, ranges: np.ndarray, rng: np.random.Generator) -> _Batch:
    batch = {}
    for column in spec.used_columns:
        low, high = ranges[column]
        values = rng.uniform(low, high, BATCH_SIZE)
        batch[spec.symbols[column]] = values.round() if spec.schema.get_indicator(column) else values
    return batch


def _evaluate_tree(root: PrintNode, batch: _Batch, dtype: type) -> np.ndarray:
    """Evaluate `root` on `batch` in `dtype`, with the operations in the same order as in the C export."""

    def evaluate_node(node: PrintNode, operands: list) -> np.ndarray:
        if node.kind == "variable":
            return batch[node.value].astype(dtype)
        if not operands:
            return dtype(np.pi if node.kind == "pi" else node.value)
        name = node.value if node.kind == "call" else node.kind
        if name not in _OPERATIONS:
            raise ValueError(f"Cannot measure the single-precision error: the operator {name!r} has no NumPy function.")
        return _OPERATIONS[name](*operands)

    return np.full(BATCH_SIZE, fold_tree(root, evaluate_node))
