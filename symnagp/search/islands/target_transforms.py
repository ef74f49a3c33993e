"""Functions of the target that may have a simpler formula than the target has, as y**2 does if y is a square root."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import Batch
from symnagp.search.variation.grammar import uses_allowed_operators
from symnagp.tape import opcodes as op
from symnagp.tape.accessors import make_tape
from symnagp.tape.layout import Tape

_MAX_FRACTION_OUTSIDE_DOMAIN = 1e-3  # of the target's sum of squares


class TargetTransform(NamedTuple):
    """y = sign * f(z), where f is the unary `opcode` (with `exponent`), and an island searches for z."""

    opcode: int
    exponent: float
    compute_z: Callable[[np.ndarray], np.ndarray]  # from y
    compute_derivative: Callable[[np.ndarray], np.ndarray]  # dy/dz, from y
    domain: tuple[float, float] = (0.0, np.inf)  # of y
    max_weight_ratio: float | None = None  # to the median, for a derivative with a pole at which noise would dominate

    def transform_batch(self, batch: Batch, sign: float) -> Batch:
        """The batch for z, weighted so that to first order an error in z has the loss of the error in y."""
        y = sign * batch.target
        is_inside = (self.domain[0] < y) & (y < self.domain[1]) & (y != 0)
        with np.errstate(all="ignore"):
            derivatives = np.abs(np.where(is_inside, self.compute_derivative(y), 0.0))
            if self.max_weight_ratio is not None:
                derivatives = np.minimum(derivatives, self.max_weight_ratio * np.median(derivatives))
            return Batch(batch.columns, np.where(is_inside, self.compute_z(y), 0.0), batch.sqrt_weights * derivatives)

    def is_applicable(self, batch: Batch, allowed_opcodes: np.ndarray) -> bool:
        """Whether nearly all of the target is in the domain, and the search's operators can express f."""
        y = get_dominant_sign(batch) * batch.target
        outside = y[(y <= self.domain[0]) | (y >= self.domain[1])]
        if not outside @ outside < _MAX_FRACTION_OUTSIDE_DOMAIN * (y @ y):
            return False
        return uses_allowed_operators(self.invert_transform(make_tape([(op.VARIABLE, 1, 0.0)]), 1.0), allowed_opcodes)

    def invert_transform(self, tape: Tape, sign: float) -> Tape:
        """The formula for y, given one for z."""
        function = (self.opcode, len(tape) + 1, self.exponent)
        return make_tape([(op.CONSTANT, 1, sign), *tape.tolist(), function, (op.MUL, len(tape) + 3, 0.0)])


def get_dominant_sign(batch: Batch) -> float:
    return -1.0 if batch.target.sum() < 0 else 1.0


# The offset of 0.1 bounds the derivatives of asin and acos at the ends of their domains.
TARGET_TRANSFORMS = {
    "square": TargetTransform(op.POWER, 0.5, np.square, lambda y: 0.5 / y, max_weight_ratio=5),
    "reciprocal": TargetTransform(op.POWER, -1.0, np.reciprocal, np.square, (-np.inf, np.inf)),
    "reciprocal square": TargetTransform(op.POWER, -0.5, lambda y: y**-2, lambda y: y**3 / 2),
    "log": TargetTransform(op.EXP, 0.0, np.log, np.abs),
    "sqrt": TargetTransform(op.POWER, 2.0, np.sqrt, lambda y: 2 * np.sqrt(y)),
    "sin": TargetTransform(op.ASIN, 0.0, np.sin, lambda y: 1 / (np.cos(y) + 0.1), (-np.pi / 2, np.pi / 2)),
    "cos": TargetTransform(op.ACOS, 0.0, np.cos, lambda y: 1 / (np.sin(y) + 0.1), (0.0, np.pi)),
}
