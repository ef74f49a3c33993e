"""Rounding a formula's constants, and the metrics of each rounding.

A model keeps no rows, so every rounding that `Model.round` could be asked for is scored when the model is created.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from symnagp.data.row_sample import RowSample
from symnagp.model.metrics import Metrics, MetricsCalculator
from symnagp.optimize.objective import Objective
from symnagp.tape.accessors import find_nodes, get_constant_values, replace_leaves
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import CONSTANT

MAX_DIGITS = 17  # enough to distinguish any two float64 values

# Above either of these limits, roundings are scored on a sample of the rows.
_MAX_SCORED_ROWS = 16_384
_MAX_SCORED_CELLS = 2_000_000  # nodes times rows
_MAX_SCORED_NODES = 10_000  # nobody reads a larger formula, so its roundings are not scored

# The displayed digits change no prediction by more than the larger of these.
_RMSE_DIVISOR = 20
_TARGET_SCALE_FRACTION = 1e-6
_NEGLIGIBLE_RMSE_FRACTION = 1e-9  # a rounding that changes predictions less has the unrounded metrics


@dataclass(frozen=True)
class Scores:
    metrics: Metrics | None = None
    digits: int | None = None  # the significant digits to display; None for all
    metrics_by_digits: Mapping[int, Metrics] = field(default_factory=dict)

    def apply_rounding(self, tape: Tape, digits: int) -> Scores:
        """The scores of round_constants(tape, digits), if these are the scores of `tape`."""
        rounded = round_constants(tape, digits)
        metrics = self.metrics if np.array_equal(rounded, tape) else self.metrics_by_digits.get(digits)
        # Rounding twice can differ from rounding once: 1.46 becomes 1.5, and then 2.
        still_valid = {
            next_digits: next_metrics
            for next_digits, next_metrics in self.metrics_by_digits.items()
            if np.array_equal(round_constants(rounded, next_digits), round_constants(tape, next_digits))
        }
        return Scores(metrics, digits, still_valid)


def round_numbers(values: Iterable[float], digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values]


def round_constants(tape: Tape, digits: int) -> Tape:
    values = round_numbers(get_constant_values(tape).tolist(), digits)
    return replace_leaves(tape, find_nodes(tape, CONSTANT), CONSTANT, values)


def compute_scores(tape: Tape, objective: Objective, degrees_of_freedom: int) -> Scores:
    with np.errstate(all="ignore"):
        scorer = _RoundingScorer(tape, objective, degrees_of_freedom)
        if len(tape) > _MAX_SCORED_NODES or not math.isfinite(scorer.metrics.rmse):
            return Scores(scorer.metrics)
        return scorer.score_roundings()


class _RoundingScorer:
    def __init__(self, tape: Tape, objective: Objective, degrees_of_freedom: int) -> None:
        dataset = objective.dataset
        self._tape = tape
        self._dataset = dataset
        self._calculator = MetricsCalculator(
            dataset.y, objective.loss, dataset.sample_weight, dataset.sigma, degrees_of_freedom
        )
        self._predictions = evaluate_columns(tape, dataset.columns)
        self._statistics = self._calculator.compute_statistics(self._predictions[None])[0]
        self.metrics = self._calculator.build_metrics(self._statistics)

    def score_roundings(self) -> Scores:
        """The metrics for each number of digits, and the fewest digits that leave the predictions nearly unchanged."""
        calculator = self._calculator
        sample = RowSample(self._dataset, min(_MAX_SCORED_ROWS, _MAX_SCORED_CELLS // len(self._tape)))
        metrics_by_digits, changes_by_digits = self._score_on_sample(sample)
        max_change = max(self.metrics.rmse / _RMSE_DIVISOR, _TARGET_SCALE_FRACTION * calculator.target_scale)
        for digits in range(1, MAX_DIGITS):
            change = changes_by_digits.get(digits, 0.0)
            if change <= max_change and not sample.is_complete:  # confirm it on all rows
                predictions = evaluate_columns(round_constants(self._tape, digits), self._dataset.columns)
                metrics_by_digits[digits] = calculator.build_metrics(
                    calculator.compute_statistics(predictions[None])[0]
                )
                change = np.abs(predictions - self._predictions).max()
            if change <= max_change:
                return Scores(self.metrics, digits, metrics_by_digits)
        return Scores(self.metrics, None, metrics_by_digits)

    def _score_on_sample(self, sample: RowSample) -> tuple[dict[int, Metrics], dict[int, float]]:
        """By digits: the metrics, and the maximum change of a prediction, until that change is negligible."""
        tape, columns = sample.bind_tape(self._tape)
        unrounded = self._predictions[sample.rows]
        predictions, changes_by_digits = [], {}
        for digits in range(1, MAX_DIGITS):
            predictions.append(evaluate_columns(round_constants(tape, digits), columns))
            changes_by_digits[digits] = np.abs(predictions[-1] - unrounded).max()
            if changes_by_digits[digits] <= _NEGLIGIBLE_RMSE_FRACTION * self.metrics.rmse:
                break
        statistics = self._calculator.compute_statistics(np.array(predictions), sample.rows)
        if not sample.is_complete:  # the sample estimates only what rounding adds to the statistics of all rows
            increases = statistics - self._calculator.compute_statistics(unrounded[None], sample.rows)
            statistics = np.maximum(increases + self._statistics, 0.0)
        metrics_by_digits = dict.fromkeys(range(1, MAX_DIGITS), self.metrics)
        for digits, row in enumerate(statistics, start=1):
            metrics_by_digits[digits] = self._calculator.build_metrics(row, estimated=not sample.is_complete)
        return metrics_by_digits, changes_by_digits
