"""The summary of the table and of its split, which `symnagp fit` prints before the search."""

from collections.abc import Sequence
from typing import TextIO

from symnagp.cli import terminal
from symnagp.cli.fit_plan import FitPlan
from symnagp.cli.renaming import format_legend
from symnagp.cli.task import Task
from symnagp.export.escaping import escape_control_characters
from symnagp.io.diagnostics import find_leaks, suggest_relative_loss
from symnagp.io.samples import format_row_count

_MAX_LISTED_COLUMNS = 20


def print_data_summary(task: Task, plan: FitPlan, stream: TextIO) -> None:
    """Print the summary to `stream`, and any warnings about the data to standard error."""
    lines = [
        f"Using {format_row_count(len(task.sample))} from {task.source}.",
        *task.notes,
        *_describe_target_and_inputs(task),
        *_describe_other_columns(task),
        _describe_split(plan),
    ]
    for line in lines:
        terminal.print_message(escape_control_characters(line), stream)  # a column name may contain a newline
    print_data_warnings(task, plan)


def print_data_warnings(task: Task, plan: FitPlan) -> None:
    for warning in find_data_warnings(task, plan):
        terminal.print_warning(escape_control_characters(warning))


def find_data_warnings(task: Task, plan: FitPlan) -> list[str]:
    """Messages about inputs that may leak the target, and about a target that may need the relative loss."""
    search = plan.search
    messages = []
    if search.formula is None:
        messages += find_leaks(task.sample)
    if search.loss is None and search.uses_default_method and task.roles.sigma is None:
        messages += suggest_relative_loss(task.sample)
    return messages


def _describe_target_and_inputs(task: Task) -> list[str]:
    roles = task.roles
    display_names = task.display_names
    encodings = dict.fromkeys(roles.categorical, " (labels)") | {
        name: f" ({task.schema.units[name]})" for name in roles.dates
    }
    inputs = [display_names[name] + encodings.get(name, "") for name in roles.inputs]
    listed_columns = [*roles.inputs[:_MAX_LISTED_COLUMNS], roles.target]
    legend = format_legend([(display_names[name], escape_control_characters(name)) for name in listed_columns])
    return [f"Target: {display_names[roles.target]}", f"Inputs: {_format_list(inputs)}", *legend]


def _describe_other_columns(task: Task) -> list[str]:
    roles = task.roles
    columns_by_role = {"Weights": roles.weight, "Error bars": roles.sigma, "Groups": roles.group}
    lines = [f"{role}: {name}" for role, name in columns_by_role.items() if name is not None]
    if roles.excluded:
        exclusions = [f"{name} ({reason})" for name, reason in roles.excluded.items()]
        lines.append(f"Left out: {_format_list(exclusions)}")
    return lines


def _describe_split(plan: FitPlan) -> str:
    action = "Searching on" if plan.search.formula is None else "Fitting to"
    training = f"{action} {format_row_count(len(plan.train))}"
    if plan.test is None:
        return f"{training}. None are held out, since {plan.no_holdout_reason}."
    if plan.test_file is not None:
        return f"{training}, and testing on {format_row_count(len(plan.test))} from {plan.test_file}."
    return f"{training}, and holding out {len(plan.test):,}."


def _format_list(items: Sequence[str]) -> str:
    text = ", ".join(items[:_MAX_LISTED_COLUMNS])
    omitted_count = len(items) - _MAX_LISTED_COLUMNS
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
