"""The result of `symnagp fit`, as text."""

import math
import sys
from collections.abc import Mapping

from symnagp.cli import terminal
from symnagp.cli.data_summary import print_data_warnings
from symnagp.cli.fit_plan import FitPlan
from symnagp.cli.fit_runner import FitResult
from symnagp.cli.model_tables import (
    MetricsRow,
    get_metric_names,
    print_metrics_table,
    print_model_table,
    sample_front,
)
from symnagp.cli.renaming import rename_model
from symnagp.cli.task import Task
from symnagp.io.samples import format_row_count
from symnagp.model.model import Model
from symnagp.optimize.progress import StopReason
from symnagp.plotting.labels import get_objective_metric, wrap_equation

_MAX_ROWS_FOR_ALTERNATIVES = 100  # with more rows, the alternatives are minor variations of the selected formula
_MAX_PRINTED_CONSTANTS = 30
# A warning is printed if the held-out error exceeds the baseline's by this factor, unless the fit is nearly exact.
_MAX_BASELINE_ERROR_RATIO = 1.2
_NEARLY_EXACT_R2 = 0.999
_STOP_REASON_CLAUSES = {
    StopReason.EXACT: ", and stopped at a formula that is exact to the data's precision",
    StopReason.TOLERANCE: ", and stopped within the tolerance",
    StopReason.INTERRUPTED: " until interrupted, and kept the best so far",
}


def print_text_report(task: Task, plan: FitPlan, result: FitResult) -> None:
    # The models in `result` already have the names from --names.
    abbreviations = {task.renames.get(name, name): display_name for name, display_name in task.display_names.items()}
    model = rename_model(result.model, abbreviations)
    fitted_row_count = len(task.sample) if result.was_refitted else len(plan.train)

    if plan.search.formula is None:
        _print_search_summary(result)
    _print_front(model, fitted_row_count)
    _print_guesses_and_alternatives(plan, result, abbreviations, fitted_row_count)
    _print_constants(model)
    _print_formula(model)
    if result.tolerance_met is not None:
        terminal.print_message(_describe_tolerance(plan, result), bold=not result.tolerance_met)
    _print_metrics(plan, result, fitted_row_count)
    _print_holdout_warnings(result)
    if sys.stdout.isatty() and sys.stderr.isatty():  # repeated, because the report has scrolled them off the screen
        print_data_warnings(task, plan)


def _print_search_summary(result: FitResult) -> None:
    clause = _STOP_REASON_CLAUSES.get(result.stop_reason, "")
    terminal.print_message(f"Scored {result.evaluation_count:,} formulas in {result.elapsed_seconds:.1f} s{clause}.")


def _print_front(model: Model, fitted_row_count: int) -> None:
    front = model.front
    if front is None or len(front) <= 1:
        return
    members = sample_front(front, model)
    subset = f" ({len(members)} of {len(front)})" if len(members) < len(front) else ""
    title = f"The best formula of each size{subset}, on {format_row_count(fitted_row_count)}. * marks the selected one:"
    print_model_table(title, members, selected=model)


def _print_guesses_and_alternatives(
    plan: FitPlan, result: FitResult, abbreviations: Mapping[str, str], fitted_row_count: int
) -> None:
    if result.guesses:
        guesses = [rename_model(model, abbreviations) for model in result.guesses]
        print_model_table(f"Your guesses, fitted to {format_row_count(len(plan.train))}:", guesses)
    if result.alternatives and fitted_row_count <= _MAX_ROWS_FOR_ALTERNATIVES:
        alternatives = [rename_model(model, abbreviations) for model in result.alternatives]
        print_model_table("The data cannot distinguish these from the selected formula:", alternatives)


def _print_constants(model: Model) -> None:
    if 0 < len(model.constants) <= _MAX_PRINTED_CONSTANTS:
        terminal.print_message("\nIts constants. The intervals assume that the formula's form is right:")
        terminal.print_table(repr(model.constants))


def _print_formula(model: Model) -> None:
    width = terminal.get_width() if sys.stdout.isatty() else math.inf
    terminal.print_message("\n".join(["", *wrap_equation(model, width)]), bold=True, wrap=False)
    size = "1 node" if model.size == 1 else f"{model.size:,} nodes"
    finiteness = "Proved finite" if model.proved_finite else "Not proved finite: it may have a pole or be undefined"
    terminal.print_message(f"\n{size}. {finiteness} within the training ranges.")


def _describe_tolerance(plan: FitPlan, result: FitResult) -> str:
    tolerance = plan.search.tolerance
    if result.tolerance_met:
        return f"Within the tolerance of {tolerance:g} on every fitted row. Between rows that is not proved."
    return (
        f"No formula was found within the tolerance of {tolerance:g}. A longer --time, a larger --max-size or "
        "more operators may find one; --size and --digits can increase the error."
    )


def _print_metrics(plan: FitPlan, result: FitResult, fitted_row_count: int) -> None:
    fitted_rows = f"{fitted_row_count:,} fitted"
    if plan.test is None:
        rows = [
            MetricsRow("formula", fitted_rows, result.model.metrics),
            MetricsRow("linear regression", fitted_rows, result.baseline_metrics),
        ]
    else:
        defined_row_count = len(plan.test) - result.undefined_row_count
        rows = [
            MetricsRow("formula", f"{defined_row_count:,} held out", result.holdout_metrics),
            MetricsRow("linear regression", f"{len(plan.test):,} held out", result.baseline_metrics),
            MetricsRow("formula, refitted" if result.was_refitted else "formula", fitted_rows, result.model.metrics),
        ]
    terminal.print_message()
    print_metrics_table(rows, get_metric_names(result.model))
    terminal.print_message(f"\n{_describe_metrics(plan, result)}")


def _describe_metrics(plan: FitPlan, result: FitResult) -> str:
    if plan.test is None:
        return "These errors are for the rows that were fitted. Expect larger errors on new rows."
    interpretation = "The held-out errors show what to expect on new rows."
    if result.was_refitted:
        return f"{interpretation}\nAfterwards the constants were refitted on all rows."
    if plan.has_coincidental_overlap:
        return f"{interpretation}\nThere are few distinct rows, so equal ones occur in both files by chance."
    if plan.overlap_row_count:
        omitted_rows = format_row_count(plan.overlap_row_count)
        return f"{interpretation}\nThey exclude {omitted_rows} of the test file that the formula was fitted to."
    return f"{interpretation}\nThe formula was never fitted to those rows."


def _print_holdout_warnings(result: FitResult) -> None:
    if result.undefined_row_count:
        terminal.print_warning(f"The formula was undefined on {result.undefined_row_count:,} of the held-out rows.")
    if _is_worse_than_baseline(result):
        hint = " A smaller --size may predict new rows better." if result.model.front else ""
        terminal.print_warning(f"Linear regression predicted the held-out rows better than the formula did.{hint}")


def _is_worse_than_baseline(result: FitResult) -> bool:
    metrics = result.holdout_metrics
    if metrics is None or metrics.r2 >= _NEARLY_EXACT_R2:
        return False
    metric_name = get_objective_metric(result.model)
    if getattr(metrics, metric_name) is None:  # χ² is unavailable if the test file has no error bars
        metric_name = "rmse"
    baseline_error = getattr(result.baseline_metrics, metric_name)
    return getattr(metrics, metric_name) > _MAX_BASELINE_ERROR_RATIO * baseline_error
