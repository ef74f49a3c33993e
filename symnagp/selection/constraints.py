"""The constraints that every formula of a search must satisfy, and the penalties for one that may have a pole."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from symnagp.tape.bounds import NO_MONOTONICITY, compute_exponent_excess, prove_shape
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.layout import Tape

EXTRAPOLATION_MARGIN = 0.15  # how far new rows may lie outside a variable's bounds, as a fraction of their width

# A penalty is a factor on a formula's loss.
NEAR_POLE_PENALTY = 1.02  # proved finite within the bounds, but not within the margin
UNPROVED_PENALTY = 2.0  # finite, since true laws with dependent inputs, such as sqrt(1 - v**2/c**2), have no proof
_EXPONENT_THRESHOLD = 4.0
_EXPONENT_PENALTY = 1.03  # for an exponent of e times the threshold
_MAX_EXPONENT_EXCESS = 20.0

# The most boxes that each proof may try.
_MONOTONICITY_BOXES, _MARGIN_BOXES, _FINITENESS_BOXES = 64, 24, 128


@dataclass(frozen=True, eq=False)
class ShapeConstraints:
    variable_bounds: np.ndarray
    max_size: int
    # For each variable: 1 if the formula must be increasing, -1 if decreasing, or 0. Empty if none is constrained.
    monotonicity: np.ndarray = field(default_factory=lambda: NO_MONOTONICITY)

    @cached_property
    def extended_bounds(self) -> np.ndarray:
        """The bounds plus the margin. Towards zero the margin is geometric, so that no variable changes sign."""
        low, high = self.variable_bounds.T
        with np.errstate(all="ignore"):
            margin = EXTRAPOLATION_MARGIN * (high - low)
            extended_low = np.where(low >= 0, low * (low / high) ** EXTRAPOLATION_MARGIN, low - margin)
            extended_high = np.where(high <= 0, high * (high / low) ** EXTRAPOLATION_MARGIN, high + margin)
        return np.nan_to_num(np.column_stack([extended_low, extended_high]))

    @property
    def varying_features(self) -> np.ndarray:
        """The indices of the features that are not constant."""
        return np.flatnonzero(self.variable_bounds[:, 0] < self.variable_bounds[:, 1])

    def prove_finite(self, tape: Tape) -> bool:
        return prove_shape(tape, self.variable_bounds, NO_MONOTONICITY, _FINITENESS_BOXES)

    def prove_monotonic(self, tape: Tape) -> bool:
        if not len(self.monotonicity):
            return True
        return prove_shape(tape, self.variable_bounds, self.monotonicity, _MONOTONICITY_BOXES)

    def compute_singularity_penalty(self, tape: Tape) -> float:
        if prove_shape(tape, self.extended_bounds, NO_MONOTONICITY, _MARGIN_BOXES):
            return 1.0
        return NEAR_POLE_PENALTY if self.prove_finite(tape) else UNPROVED_PENALTY

    def compute_exponent_penalty(self, tape: Tape) -> float:
        """The penalty for large exponents, whose terms may fit only a few extreme rows."""
        excess = compute_exponent_excess(tape, self.variable_bounds, _EXPONENT_THRESHOLD)
        return _EXPONENT_PENALTY ** min(excess, _MAX_EXPONENT_EXCESS)

    def is_less_safe(self, tape: Tape, original: Tape, tolerated_penalty: float = 1.0) -> bool:
        """Whether changing `original` into `tape` loses monotonicity or raises the singularity penalty."""
        if not self.prove_monotonic(original):
            return False
        max_penalty = max(self.compute_singularity_penalty(original), tolerated_penalty)
        return not self.prove_monotonic(tape) or self.compute_singularity_penalty(tape) > max_penalty


def check_constraints(tape: Tape, constraints: ShapeConstraints) -> bool:
    """Whether `tape` satisfies every hard constraint. No other formula joins a population or a front."""
    return compute_complexity(tape) <= constraints.max_size and constraints.prove_monotonic(tape)
