"""Minimum description length: the nats that encode a formula, plus those that encode its residuals."""

import math
from dataclasses import dataclass
from fractions import Fraction

from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, MUL, POWER, VARIABLE

# With a weight of 1, the chosen formulas underfit real tables, which follow no short formula exactly.
FORMULA_LENGTH_WEIGHT = 0.7
_UNDERDETERMINED_CONSTANT_LENGTH = 1e6  # for each further constant, once there are too few rows to estimate the noise


@dataclass(frozen=True)
class DescriptionLength:
    """Losses are those on a `Batch`, on which the best constant has a loss of 1."""

    row_count: int
    feature_count: int
    operator_count: int
    noise_floor: float  # the loss due to the data's rounding; a lower loss earns nothing
    expected_loss: float = 0.0  # according to the error bars, if there are any

    @property
    def operator_length(self) -> float:
        return math.log(max(self.operator_count, 2))

    @property
    def constant_length(self) -> float:
        """The length of one fitted constant and the operator that attaches it."""
        return FORMULA_LENGTH_WEIGHT * (math.log(self.row_count) / 2 + self.operator_length)

    def compute_total(self, tape: Tape, loss: float) -> float:
        if not loss < math.inf:
            return math.inf
        return self.compute_formula_length(tape) + self.compute_nll(loss)

    def compute_nll(self, loss: float) -> float:
        """The Gaussian negative log-likelihood. The variance is fitted, but not below what the error bars imply."""
        loss = max(loss, self.noise_floor)
        variance = max(loss, self.expected_loss)
        return self.row_count / 2 * (math.log(variance) + loss / variance)

    def compute_formula_length(self, tape: Tape) -> float:
        feature_length, operator_length = math.log(max(self.feature_count, 2)), self.operator_length
        length, constant_count, leaf_count = 0.0, 0, 0
        for opcode, span, value in tape.tolist():
            leaf_count += span == 1
            if opcode == CONSTANT:
                constant_count += 1
            elif opcode == VARIABLE:
                length += feature_length
            elif opcode == EXACT:
                length += _compute_number_length(value)
            elif opcode == POWER:
                if value != -1:  # a reciprocal is part of a division, which is counted with its leaves
                    length += operator_length + _compute_number_length(value)
            elif opcode not in (ADD, MUL):
                length += operator_length
        length += (leaf_count - 1) * operator_length  # an operator attaches each leaf but the first
        length += constant_count * math.log(self.row_count) / 2
        return FORMULA_LENGTH_WEIGHT * length + self._compute_small_sample_correction(constant_count)

    def _compute_small_sample_correction(self, constant_count: int) -> float:
        """AICc's correction: with few degrees of freedom, the fitted variance is biased low."""
        degrees_of_freedom = self.row_count - constant_count - 1
        if degrees_of_freedom <= 0:
            return _UNDERDETERMINED_CONSTANT_LENGTH * (constant_count - 1)
        return constant_count * (constant_count + 1) / degrees_of_freedom


def _compute_number_length(value: float) -> float:
    """The length of an exact number. 1, 2 and 1/2 are free, like the operators (square, sqrt) that imply them."""
    if abs(value) in (0.5, 1, 2):
        return 0.0
    ratio = Fraction(value).limit_denominator(1000)
    return math.log(1 + abs(ratio.numerator) * ratio.denominator) / 2
