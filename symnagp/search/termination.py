"""Termination criteria. A formula that satisfies one is a *solution*: only a smaller solution can improve on it."""

from dataclasses import dataclass

import numpy as np

from symnagp.data.batch import Batch
from symnagp.optimize.levenberg_marquardt import Fit
from symnagp.optimize.minimax import fit_minimax
from symnagp.optimize.progress import StopReason
from symnagp.search.problem import SearchProblem
from symnagp.selection.constraints import NEAR_POLE_PENALTY, ShapeConstraints
from symnagp.selection.noise_floor import compute_rounding_floor
from symnagp.tape.layout import Tape

MAX_EXACT_LOSS = 1e-5  # a fit with a higher loss is never exact, however coarsely the data is rounded
_MAX_SCALED_ERROR = 1 - 1e-9  # leaves a margin for the rounding errors of simplification


@dataclass(frozen=True)
class ExactFitCriterion:
    """Satisfied by a formula whose loss is at the noise floor."""

    batch: Batch
    row_count: int  # excluding padding
    stop_reason = StopReason.EXACT

    def is_satisfied(self, fit: Fit) -> bool:
        is_overdetermined = self.row_count > 2 * fit.constant_count  # enough constants interpolate any rows
        if not (is_overdetermined and fit.loss < MAX_EXACT_LOSS):
            return False
        return fit.loss <= compute_rounding_floor(fit.tape, self.batch)

    def compute_stagnation_limit(self, size: int) -> int:
        """The evaluations to spend on finding a smaller solution. A large one is probably an approximation."""
        return 20 * size + size**4 // 60  # empirical: about 400 for 10 nodes, and 14,000 for 30


@dataclass(frozen=True)
class ToleranceCriterion:
    """Satisfied by a formula whose maximum error, with minimax constants, is within the user's tolerance."""

    batch: Batch  # weighted so that the tolerance is 1
    constraints: ShapeConstraints
    max_loss: float  # the highest least-squares loss that a formula within the tolerance can have
    stop_reason = StopReason.TOLERANCE

    @classmethod
    def from_problem(cls, problem: SearchProblem) -> ToleranceCriterion | None:
        if problem.tolerance is None:
            return None
        dataset, loss, batch = problem.objective.dataset, problem.objective.loss, problem.objective.batch
        loss.check_target(dataset.y, dataset.target_name)  # the objective skips this check if there are error bars
        max_errors = problem.tolerance * loss.compute_error_scale(dataset.y, dataset.y)
        max_loss = float(np.sum((batch.sqrt_weights * max_errors) ** 2))
        return cls(batch._replace(sqrt_weights=1 / max_errors), problem.constraints, max_loss)

    def is_satisfied(self, fit: Fit) -> bool:
        return self.fit_within_tolerance(fit) is not None

    def fit_within_tolerance(self, fit: Fit) -> Tape | None:
        """The tape with minimax constants, or None if even those are not within the tolerance."""
        if fit.loss > self.max_loss:
            return None
        tape, max_error = fit_minimax(fit.tape, self.batch, required_residual=1.0)
        if not max_error <= _MAX_SCALED_ERROR or self.constraints.is_less_safe(tape, fit.tape, NEAR_POLE_PENALTY):
            return None
        return tape

    def compute_stagnation_limit(self, size: int) -> int:
        """The evaluations to spend on finding a smaller solution."""
        return 4 * size**3  # empirical: 4,000 for 10 nodes
