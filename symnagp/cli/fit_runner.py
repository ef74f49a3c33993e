"""Running `symnagp fit`: search on the training rows, score on the test rows, and refit the constants on all rows."""

import math
import time
import warnings
from dataclasses import dataclass, field
from typing import Any

from symnagp.cli import terminal
from symnagp.cli.fit_plan import FitPlan
from symnagp.cli.progress import show_progress
from symnagp.cli.renaming import rename_model
from symnagp.cli.shutdown import Shutdown
from symnagp.cli.task import Task
from symnagp.data.schema import FrameWithSchema
from symnagp.estimators.interruption import INTERRUPTION_WARNING_PREFIX
from symnagp.evaluation.holdout_scoring import compute_max_error, score_holdout, score_linear_baseline
from symnagp.io.samples import Sample, format_row_count
from symnagp.model.metrics import Metrics
from symnagp.model.model import Model
from symnagp.optimize.progress import Progress, StopReason


@dataclass
class FitResult:
    """Everything that the reports print. The models have `--digits` and `--names` applied."""

    model: Model
    stop_reason: StopReason
    evaluation_count: int
    elapsed_seconds: float
    baseline_metrics: Metrics  # of linear regression, on the test rows or, without any, on the training rows
    holdout_metrics: Metrics | None = None  # before the refit, on the test rows where the formula is defined
    undefined_row_count: int = 0  # the other test rows
    was_refitted: bool = False
    tolerance_met: bool | None = None  # None without --tolerance
    guesses: list[Model] = field(default_factory=list)
    alternatives: list[Model] = field(default_factory=list)

    @property
    def was_interrupted(self) -> bool:
        return self.stop_reason == StopReason.INTERRUPTED


def run_fit(estimator: Any, task: Task, plan: FitPlan, digits: int | None, shutdown: Shutdown) -> FitResult:
    """Fit `estimator` according to `plan`. Constants are rounded to `digits` significant digits unless it is None."""

    def round_and_rename(model: Model) -> Model:
        return rename_model(model if digits is None else model.round(digits), task.renames)

    search = plan.search
    loss = search.effective_loss
    elapsed_seconds = _run_search(estimator, task, plan.train, shutdown)
    if search.size is not None:
        estimator.select(search.size)

    baseline_metrics = score_linear_baseline(plan.train, plan.test, estimator.model_.schema, loss)
    evaluation_count = estimator.n_evals_ - (plan.resumed.record.evaluation_count if plan.resumed else 0)
    result = FitResult(
        estimator.model_, StopReason(estimator.stop_reason_), evaluation_count, elapsed_seconds, baseline_metrics
    )
    if plan.test is not None:
        scored_model = result.model if digits is None else result.model.with_front(None).round(digits)
        result.holdout_metrics, result.undefined_row_count = score_holdout(scored_model, plan.test, loss)
    if plan.should_refit:
        _refit_constants(estimator, task.sample, result)

    result.model = round_and_rename(result.model)
    result.guesses = [round_and_rename(model) for model in getattr(estimator, "guesses_", ())]
    if search.size is None:  # the alternatives refer to the automatically selected formula
        result.alternatives = [round_and_rename(model) for model in getattr(estimator, "alternatives_", ())]
    if search.tolerance is not None:  # checked again, because --size and --digits can increase the error
        result.tolerance_met = compute_max_error(result.model, task.sample, loss) <= search.tolerance
    return result


def _run_search(estimator: Any, task: Task, train: Sample, shutdown: Shutdown) -> float:
    """Fit `estimator` to `train` while showing its progress, and return the elapsed seconds."""
    for message in "No formula within the tolerance", INTERRUPTION_WARNING_PREFIX:
        warnings.filterwarnings("ignore", message)  # the report has its own message
    start_time = time.perf_counter()
    with show_progress(task.display_names) as display_progress:

        def handle_progress(progress: Progress) -> None:
            shutdown.defer_signals()
            display_progress(progress)
            if shutdown.is_requested():
                raise KeyboardInterrupt

        if "callback" in estimator.get_params():
            estimator.set_params(callback=handle_progress)
        estimator.fit(FrameWithSchema(train.X, task.schema), train.y, train.weights, train.sigma)
        shutdown.defer_signals()
    return time.perf_counter() - start_time


def _refit_constants(estimator: Any, sample: Sample, result: FitResult) -> None:
    """Refit on `sample` and update `result`. If the refit fails, `result` keeps its model."""
    try:
        estimator.refit(sample.X, sample.y, sample.weights, sample.sigma)
    except ValueError as error:
        terminal.print_warning(f"The constants could not be fitted to all {format_row_count(len(sample))}. {error}")
        return
    if math.isfinite(estimator.model_.metrics.rmse):
        result.model = estimator.model_
        result.was_refitted = True
