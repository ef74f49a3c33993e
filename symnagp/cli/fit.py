"""`symnagp fit`: its options, and the sequence of its steps."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from symnagp.cli import options, terminal
from symnagp.cli.cluster import connect_to_cluster
from symnagp.cli.options import GENERAL, make_option, make_output_option
from symnagp.cli.shutdown import Shutdown
from symnagp.estimators.methods import METHODS
from symnagp.output.kinds import SAVED_MODEL
lazy from symnagp.cli.data_summary import print_data_summary
lazy from symnagp.cli.fit_output import choose_checkpoint_files, make_fallback_path
lazy from symnagp.cli.fit_plan import make_fit_plan
lazy from symnagp.cli.fit_runner import run_fit
lazy from symnagp.cli.json_report import print_json_report
lazy from symnagp.cli.search_options import SearchOptions, build_estimator
lazy from symnagp.cli.task import read_task
lazy from symnagp.cli.text_report import print_text_report
lazy from symnagp.estimators.checkpointing import CheckpointPlan
lazy from symnagp.io.layout import Layout
lazy from symnagp.io.roles import ColumnSelection

# The headings of `--help`.
_COLUMNS = "Columns, by name, unique prefix or number"
_SEARCH = "The search"
_PRIOR = "Prior knowledge"
_HOLDOUT = "Held-out rows"


def fit(
    context: typer.Context,
    file: options.TableFile,
    output: Annotated[Path | None, make_output_option("Save the model, as JSON.")] = None,
    as_json: Annotated[bool, make_option(GENERAL, None, "Print the result as JSON.", "--json")] = False,
    target: Annotated[str | None, make_option(_COLUMNS, "COLUMN", "What to predict. Default: the last column.")] = None,
    use: Annotated[list[str] | None, make_option(_COLUMNS, "LIST", "The inputs. Default: all usable columns.")] = None,
    ignore: Annotated[list[str] | None, make_option(_COLUMNS, "LIST", "Columns to leave out.")] = None,
    categorical: Annotated[list[str] | None, make_option(_COLUMNS, "LIST", "Columns whose values are labels.")] = None,
    weight: Annotated[str | None, make_option(_COLUMNS, "COLUMN", "Each row's relative weight.")] = None,
    sigma: Annotated[str | None, make_option(_COLUMNS, "COLUMN", "The target's error bars.")] = None,
    method: Annotated[str, make_option(_SEARCH, "NAME", f"{', '.join(METHODS)}. Default: the first.")] = "aligned",
    time: Annotated[float | None, make_option(_SEARCH, "SECONDS", "Search for this long.")] = None,
    evals: Annotated[int | None, make_option(_SEARCH, "N", "Score N offspring, which is repeatable.", min=1)] = None,
    max_size: Annotated[
        int | None, make_option(_SEARCH, "N", "Maximum nodes in a formula. Default: 60.", min=1)
    ] = None,
    operators: Annotated[str | None, make_option(_SEARCH, "LIST", "Default: +,-,*,/,square,sqrt,log,exp")] = None,
    operator: Annotated[
        list[str] | None, make_option(_SEARCH, "LIST", "Operators to add: sin,cos or 'gauss(u) = exp(-u**2)'.")
    ] = None,
    population: Annotated[int | None, make_option(_SEARCH, "N", "For the paper's methods. Default: 100.")] = None,
    generations: Annotated[int | None, make_option(_SEARCH, "N", "For the paper's methods. Default: 200.")] = None,
    seed: Annotated[int, make_option(_SEARCH, "N", "Seeds the search and the split. Default: 0.", min=0)] = 0,
    resume: Annotated[Path | None, make_option(_SEARCH, "PATH", "Continue from a checkpoint or a saved model.")] = None,
    loss: Annotated[str | None, make_option(_PRIOR, "NAME", "squared, or relative for percentage errors.")] = None,
    formula: Annotated[
        str | None, make_option(_PRIOR, "TEXT", "Only fit the constants of this: 'A*exp(-E/T)'.")
    ] = None,
    guess: Annotated[list[str] | None, make_option(_PRIOR, "TEXT", "Start the search from this formula too.")] = None,
    increasing: Annotated[
        list[str] | None, make_option(_PRIOR, "LIST", "The target never falls as these rise.")
    ] = None,
    decreasing: Annotated[
        list[str] | None, make_option(_PRIOR, "LIST", "The target never rises as these rise.")
    ] = None,
    tolerance: Annotated[float | None, make_option(_PRIOR, "ERROR", "Find the smallest formula within this.")] = None,
    test: Annotated[str | None, make_option(_HOLDOUT, "FILE|FRACTION|0", "Default: 0.2, from 50 rows up.")] = None,
    group: Annotated[str | None, make_option(_HOLDOUT, "COLUMN", "Rows with the same value stay together.")] = None,
    size: options.Size = None,
    digits: options.Digits = None,
    names: options.Names = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.DateOrder = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Find a formula for one column of a table, and report how well it predicts rows held out from the search."""
    options.check_output_path(output, SAVED_MODEL, file, Path(test) if test else None)
    search = SearchOptions(
        method=method, time=time, evals=evals, max_size=max_size, operators=operators, operator=operator,
        population=population, generations=generations, loss=loss, formula=formula, guess=guess,
        increasing=increasing, decreasing=decreasing, tolerance=tolerance, size=size, scheduler=scheduler,
        resume=resume, seed=seed, jobs=jobs,
    )  # fmt: skip
    selection = ColumnSelection(target, use or (), ignore or (), categorical or (), weight, sigma, group)
    layout = Layout(sheet, header, separator, decimal, encoding, date_order)
    task = read_task(file, layout, selection, names)
    estimator = build_estimator(search, task)
    plan = make_fit_plan(task, search, test, layout)

    status_stream = sys.stderr if as_json else sys.stdout  # with --json, standard output holds only the JSON
    print_report = print_json_report if as_json else print_text_report
    print_data_summary(task, plan, status_stream)
    for warning in plan.list_warnings():
        terminal.print_warning(warning)
    checkpoints = choose_checkpoint_files(output, plan)
    if search.has_checkpoints:
        estimator.set_params(checkpoint=CheckpointPlan(checkpoints.path, plan.resumed, plan.split))
    shutdown: Shutdown = context.obj
    with connect_to_cluster(scheduler):
        result = run_fit(estimator, task, plan, digits, shutdown)

    if output is None and (result.was_interrupted or shutdown.is_requested() or shutdown.is_stdout_disconnected()):
        output = make_fallback_path(file)
    try:
        if output is not None:
            result.model.save(output)
    finally:  # the result is reported even if saving fails, as on a full disk
        print_report(task, plan, result)
    if shutdown.is_stdout_disconnected():
        status_stream = sys.stderr
        terminal.print_note("Standard output was closed.")
    if output is not None:
        terminal.print_message(f"Saved the model to {output}", status_stream)
    if result.was_interrupted:
        checkpoints.print_resume_hint(status_stream)
        raise typer.Exit(terminal.EXIT_INTERRUPTED)
    checkpoints.remove_files()
