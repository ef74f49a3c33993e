"""The noise floor: the loss that even the true formula has, because data and arithmetic have finite precision."""

from dataclasses import dataclass

import numpy as np

from symnagp.data.batch import Batch
from symnagp.tape.accessors import get_variable_indices
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape

_ARITHMETIC_PRECISION = 2e-13  # the relative error that evaluating an exact formula in float64 may have
_MIN_ROUNDED_DIGITS = 2.5  # values with fewer digits are taken to be counts or grades, which are exact
_INSPECTED_VALUES = 64
_FLOAT32_DIGITS = 7
_SAFETY_FACTOR = 2


def compute_arithmetic_floor(batch: Batch) -> float:
    floor = float(np.sum((_ARITHMETIC_PRECISION * batch.sqrt_weights * batch.target) ** 2))
    return max(floor, _ARITHMETIC_PRECISION**2)


def compute_rounding_floor(tape: Tape, batch: Batch) -> float:
    """An upper estimate of the loss that the data's rounding would give `tape`, if it were the true formula."""
    target_precision = _DecimalPrecision.from_values(batch.target)
    if target_precision.median_digits < _MIN_ROUNDED_DIGITS:
        return compute_arithmetic_floor(batch)
    variances = target_precision.resolutions**2 / 12  # of a uniform rounding error
    predictions, perturbed = evaluate_columns(tape, batch.columns), batch.columns.copy()
    for feature in get_variable_indices(tape):
        precision = _DecimalPrecision.from_values(batch.columns[feature])
        if precision.is_rounded_like(target_precision):
            perturbed[feature] += precision.resolutions / 2
            changes = evaluate_columns(tape, perturbed) - predictions
            variances += np.nan_to_num(changes, posinf=0.0, neginf=0.0) ** 2 / 3
            perturbed[feature] = batch.columns[feature]
    return compute_arithmetic_floor(batch) + _SAFETY_FACTOR * float(batch.sqrt_weights**2 @ variances)


@dataclass(frozen=True)
class _DecimalPrecision:
    """The precision with which a column of numbers was written."""

    max_digits: int  # the most significant digits of any value
    min_exponent: int  # the power of ten of the least significant digit of any value
    resolutions: np.ndarray  # for each value, the distance to the next one that could have been written
    median_digits: float

    @classmethod
    def from_values(cls, values: np.ndarray) -> _DecimalPrecision:
        is_nonzero = values != 0
        magnitudes = np.abs(values[is_nonzero][:_INSPECTED_VALUES])
        if not len(magnitudes):
            return cls(0, 0, np.zeros_like(values), 0.0)
        with np.errstate(all="ignore"):
            is_float32 = np.array_equal(magnitudes, magnitudes.astype(np.float32))
            notations = list(map(_count_digits, magnitudes.astype(np.float32) if is_float32 else magnitudes))
            max_digits = max(digits for digits, _ in notations)
            min_exponent = min(exponent - digits + 1 for digits, exponent in notations)
            if is_float32 and max_digits > _FLOAT32_DIGITS:
                resolutions = np.abs(values) * np.finfo(np.float32).eps
            else:
                leading_exponents = np.floor(np.log10(np.abs(values)))
                resolutions = np.maximum(10.0**min_exponent, 10 ** (leading_exponents - max_digits + 1))
            median_digits = float(np.log10(np.median((np.abs(values) / resolutions)[is_nonzero])))
        return cls(max_digits, min_exponent, resolutions, median_digits)

    def is_rounded_like(self, target: _DecimalPrecision) -> bool:
        """False for a feature with fewer digits than the target: that is a controlled setting, and so is exact."""
        has_same_decimals = self.min_exponent == target.min_exponent < 0
        return self.median_digits >= _MIN_ROUNDED_DIGITS and (self.max_digits >= target.max_digits or has_same_decimals)


def _count_digits(value: np.floating) -> tuple[int, int]:
    """The significant digits and the exponent of the shortest scientific notation of `value`."""
    mantissa, exponent = np.format_float_scientific(value, trim="-").split("e")
    return len(mantissa.replace(".", "")), int(exponent)
