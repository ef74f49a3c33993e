"""What a fit does after Ctrl-C: it keeps the best formula so far, and warns."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from symnagp.estimators.base import FormulaRegressor
from symnagp.optimize.interrupts import intercept_interrupts
from symnagp.optimize.progress import StopReason

INTERRUPTION_WARNING_PREFIX = "The fit was interrupted"


@contextmanager
def finish_despite_interrupts(estimator: FormulaRegressor) -> Iterator[None]:
    """Let the block set the fitted attributes of `estimator` even after Ctrl-C, which only stops the search in it."""
    interrupts: list[bool] = []
    with intercept_interrupts(lambda: interrupts.append(True)):
        yield
    if interrupts:
        estimator.stop_reason_ = StopReason.INTERRUPTED.value
    if estimator.stop_reason_ == StopReason.INTERRUPTED:
        warnings.warn(
            f"{INTERRUPTION_WARNING_PREFIX} and cut short after {estimator.n_evals_:,} evaluations. model_ is the best "
            "formula so far, and its score is not that of a complete fit.",
            stacklevel=5,  # the caller of `fit`
        )
