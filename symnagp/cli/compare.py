"""`symnagp compare`: the paper's experiment, a cross-validated comparison of methods."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from symnagp.cli import options, terminal
from symnagp.cli.cluster import connect_to_cluster
from symnagp.cli.options import make_option, make_output_option
from symnagp.estimators.methods import METHODS
lazy from symnagp.cli.task import Task, read_task
lazy from symnagp.data.schema import make_unique_name
lazy from symnagp.evaluation import experiment
lazy from symnagp.evaluation.comparison import REPORT, RUN_TABLE, Comparison, get_run_table_path
lazy from symnagp.evaluation.inputs import DEFAULT_METHODS, load_methods
lazy from symnagp.io.layout import Layout
lazy from symnagp.io.roles import ColumnSelection

_EXPERIMENT = "The experiment"  # a heading of `--help`
_METHODS_HELP = f"Default: all of {', '.join(METHODS)}, lin, sq, mlp and svm."
_OUTPUT_HELP = "The report; the runs are saved beside it. Default: comparison.html"


def compare(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=options.TABLE_HELP, show_default=False)],
    output: Annotated[Path, make_output_option(_OUTPUT_HELP)] = Path("comparison.html"),
    target: Annotated[
        str | None, make_option(_EXPERIMENT, "COLUMN", "What to predict. Default: the last column.")
    ] = None,
    ignore: Annotated[list[str] | None, make_option(_EXPERIMENT, "LIST", "Columns to leave out.")] = None,
    methods: Annotated[
        list[str] | None, make_option(_EXPERIMENT, "LIST", _METHODS_HELP, "--methods", "--method")
    ] = None,
    folds: Annotated[int, make_option(_EXPERIMENT, "N", "Cross-validation folds. Default: 10.", min=2)] = 10,
    repeats: Annotated[int, make_option(_EXPERIMENT, "N", "Cross-validation repeats. Default: 3.", min=1)] = 3,
    population: Annotated[
        int | None, make_option(_EXPERIMENT, "N", "For the paper's methods. Default: 100.", min=2)
    ] = None,
    generations: Annotated[
        int | None, make_option(_EXPERIMENT, "N", "For the paper's methods. Default: 200.", min=0)
    ] = None,
    evals: Annotated[
        int | None, make_option(_EXPERIMENT, "N", "For the default search. Default: 20,000.", min=1)
    ] = None,
    seed: Annotated[int, make_option(_EXPERIMENT, "N", "Seeds the folds and the runs. Default: 0.", min=0)] = 0,
    sheet: options.Sheet = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.DateOrder = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Cross-validate every method on these tables, and write a report. The same command resumes after a stop."""
    options.check_output_path(output, REPORT, *files)
    options.check_output_path(get_run_table_path(output), RUN_TABLE, *files)
    budget = {"population_size": population, "generations": generations, "max_evals": evals}
    estimators = _build_estimators(methods, budget)
    layout = Layout(sheet, header, separator, decimal, encoding, date_order)
    tables = _read_tables(files, layout, ColumnSelection(target, ignore=ignore or ()))
    try:
        with connect_to_cluster(scheduler):
            comparison = experiment.compare(
                tables, estimators, folds=folds, repeats=repeats, output=output, n_jobs=jobs, random_state=seed
            )
    except KeyboardInterrupt:
        terminal.print_note("Stopped. The finished runs are saved, and the same command resumes.")
        raise typer.Exit(terminal.EXIT_INTERRUPTED) from None
    _print_comparison(comparison, output)


def _build_estimators(methods: list[str] | None, budget: Mapping[str, int | None]) -> dict[str, Any]:
    """An estimator for each name in `methods`, with those parameters of `budget` that it has and that are not None."""
    names = " ".join(methods).replace(",", " ").split() if methods else DEFAULT_METHODS
    estimators = load_methods({name: name for name in names})
    for estimator in estimators.values():
        for parameter, value in budget.items():
            if value is not None and parameter in estimator.get_params():
                estimator.set_params(**{parameter: value})
    return estimators


def _read_tables(files: list[Path], layout: Layout, selection: ColumnSelection) -> dict[str, tuple]:
    """The (X, y) of each file, by a unique name that is derived from the file name."""
    tables: dict[str, tuple] = {}
    for file in files:
        task = read_task(file, layout, selection)
        name = make_unique_name(file.stem, tables)
        tables[name] = task.sample.X, task.sample.y
        _print_table_summary(name, task)
    return tables


def _print_table_summary(name: str, task: Task) -> None:
    roles = task.roles
    terminal.print_note(f"{name}: {roles.target} from {len(roles.inputs):,} inputs, {len(task.sample):,} rows")
    for note in task.notes:
        terminal.print_note(f"  {note}")
    for column, reason in roles.excluded.items():
        terminal.print_note(f"  Left out {column!r}: {reason}.")


def _print_comparison(comparison: Comparison, report_path: Path) -> None:
    terminal.print_message(f"Medians over the runs:\n{comparison}", wrap=False)
    for (table, method), failed_runs in comparison.failures.groupby(["table", "method"], sort=False):
        first_error = failed_runs["failure"].iloc[0]
        terminal.print_warning(f"{method} failed in {len(failed_runs)} of its runs on {table}. {first_error}")
    terminal.print_message(f"Wrote {report_path} and {comparison.csv}")
