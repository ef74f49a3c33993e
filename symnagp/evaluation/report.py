"""Write a comparison as a self-contained HTML report and a CSV file of its runs."""

from collections.abc import Iterator, Sequence
from html import escape

import pandas as pd

from symnagp.evaluation import figures
from symnagp.evaluation.comparison import REPORT, RUN_TABLE, Comparison
from symnagp.evaluation.markup import render_image, render_number_cell, render_page, render_section, render_table
from symnagp.evaluation.runs import ALIGNMENT_FAILURE_LABELS, HUGE_ERROR_FACTOR, K_TOLERANCE
from symnagp.evaluation.statistics import SIGNIFICANCE_LEVEL
from symnagp.io.delimited_writer import escape_cell
from symnagp.output.atomic import open_output

MAX_LISTED_VARIABLES = 15

_METRIC_LABELS = figures.RMSE_LABELS | {
    "size": "nodes",
    "evolved_size": "nodes as evolved",
    "cpu_seconds": "CPU seconds",
}
_P_VALUE_CAPTION = (
    f"Wilcoxon's rank-sum test with Bonferroni's correction. Where p &lt; {SIGNIFICANCE_LEVEL}, the row's median is "
    '<span class="lower">lower</span> or <span class="higher">higher</span> than the column\'s. '
    "The last column is Lilliefors' test: a small p indicates that the errors are not normally distributed."
)
_ALIGNMENT_FAILURE_CAPTION = (
    f"The mean fraction of the last generation with k within {K_TOLERANCE} of 1; with |k| below {K_TOLERANCE} or "
    f"above {1 / K_TOLERANCE:g}; and with an expression whose RMSE exceeds {HUGE_ERROR_FACTOR:,g} times the target's "
    "standard deviation."
)


def write_report(comparison: Comparison) -> None:
    """Write the files `comparison.csv` and `comparison.report`. If rendering either fails, neither is replaced."""
    runs = comparison.runs.map(lambda cell: escape_cell(cell) if isinstance(cell, str) else cell)
    page = render_page(comparison.report.stem, _render_body(comparison))
    with open_output(comparison.report, REPORT) as report_file, open_output(comparison.csv, RUN_TABLE) as csv_file:
        report_file.write(page.encode())
        runs.to_csv(csv_file, index=False)


def _render_body(comparison: Comparison) -> Iterator[str]:
    tables = comparison.runs["table"].unique()
    yield from _render_header(comparison.runs, tables)
    yield _render_median_test_rmse(comparison, tables)
    yield from _render_failures(comparison)
    for index, table in enumerate(tables):
        yield f'<h2 id="table-{index}">{escape(table)}</h2>'
        yield from _render_metrics(comparison, table)
        yield from _render_figures(comparison, table)
        yield _render_p_values(comparison, table, "test_rmse", _P_VALUE_CAPTION)
        yield _render_p_values(comparison, table, "train_rmse", "As above.")
        best_runs = comparison.find_best_runs(table)
        if not best_runs.empty:
            yield _render_variable_counts(best_runs)
            yield from _render_formulas(best_runs)


def _render_header(runs: pd.DataFrame, tables: Sequence[str]) -> Iterator[str]:
    yield "<h1>Comparison of methods</h1>"
    yield (
        f"<p>{runs['repeat'].max() + 1} × {runs['fold'].max() + 1}-fold cross-validation, with the same folds for "
        f"every method: {len(runs):,} runs, whose fits took {runs['cpu_seconds'].sum():,.1f} CPU seconds.</p>"
    )
    links = "".join(f'<a href="#table-{index}">{escape(table)}</a>' for index, table in enumerate(tables))
    yield f"<nav>{links}</nav>"


def _render_median_test_rmse(comparison: Comparison, tables: Sequence[str]) -> str:
    methods = comparison.runs["method"].unique()
    medians = comparison.summary["test_rmse"].unstack("table").reindex(index=methods, columns=tables)
    highlighted_cells = medians.map(render_number_cell, css_class="lower")
    cells = medians.map(render_number_cell).mask(medians == medians.min(), highlighted_cells)
    return render_section("Median test RMSE", "The lowest value on each table is highlighted.", render_table(cells))


def _render_failures(comparison: Comparison) -> Iterator[str]:
    """Yield a section on the runs that raised an exception and one on alignment failures, each only if it has rows."""
    if not comparison.failures.empty:
        counts = comparison.failures.value_counts(["table", "method", "failure"]).to_frame("runs")
        caption = "These runs are excluded from all other results."
        yield render_section("Runs that failed", caption, render_table(counts.map(render_number_cell)))
    rates = comparison.alignment_failures
    if not rates.empty:
        cells = rates.rename(columns=ALIGNMENT_FAILURE_LABELS).map("<td>{:.1%}</td>".format)
        yield render_section("Failures of alignment", _ALIGNMENT_FAILURE_CAPTION, render_table(cells))


def _render_metrics(comparison: Comparison, table: str) -> Iterator[str]:
    data = comparison.tables[table]
    yield f"<p>{escape(data.target_name)} from {len(data.feature_names):,} inputs, on {len(data.y):,} rows.</p>"
    medians = comparison.summary.loc[table].dropna(axis=1, how="all").rename(columns=_METRIC_LABELS)
    cells = medians.map(render_number_cell)
    yield render_section("Errors, sizes and running times", "Medians over the runs.", render_table(cells))


def _render_figures(comparison: Comparison, table: str) -> Iterator[str]:
    def render_figure(build_figure: figures.FigureBuilder, alt_text: str) -> str:
        return render_image(figures.render_svg(build_figure, comparison, table), alt_text)

    caption = (
        "Medians are in parentheses. The dotted line is the target's standard deviation. "
        "Extreme errors are outside the axis limits."
    )
    yield render_section("Training and test error", caption, render_figure(figures.plot_rmse_boxes, "Box plots"))
    if comparison.compute_median_curves(table):
        caption = "The individual with the lowest training error in each generation."
        yield render_section("Error by generation", caption, render_figure(figures.plot_rmse_curves, "Error curves"))
        yield render_section("Size", "Colours are as above.", render_figure(figures.plot_sizes, "Sizes"))


def _render_p_values(comparison: Comparison, table: str, metric: str, caption: str) -> str:
    """The rank-sum p-values of `metric`, with the significant ones highlighted, and a column for the normality test."""
    p_values = comparison.p_values(table, metric)
    medians = comparison.summary.loc[table, metric]
    cells = p_values.map(_render_p_value_cell)
    for (row_method, column_method), p_value in p_values.stack().items():
        if p_value < SIGNIFICANCE_LEVEL:
            css_class = "lower" if medians[row_method] < medians[column_method] else "higher"
            cells.loc[row_method, column_method] = _render_p_value_cell(p_value, css_class)
    normality_cells = comparison.compute_normality_p_values(table, metric).map(_render_p_value_cell)
    cells.insert(len(cells.columns), "Lilliefors", normality_cells, allow_duplicates=True)
    return render_section(f"p-values for {figures.RMSE_LABELS[metric]}", caption, render_table(cells))


def _render_p_value_cell(p_value: float, css_class: str = "") -> str:
    return render_number_cell(p_value, css_class, digits=2)


def _render_variable_counts(best_runs: pd.DataFrame) -> str:
    counts = pd.DataFrame(best_runs["variables"].to_dict(), dtype=float).fillna(0)
    # Normalize each method's counts, so that the largest formula does not dominate the ranking.
    frequencies = (counts / counts.sum()).sum(axis=1)
    listed_counts = counts.loc[frequencies.nlargest(MAX_LISTED_VARIABLES).index]
    caption = "Counted in each method's formula with the lowest training error."
    if len(listed_counts) < len(counts):
        caption += f" These are the {len(listed_counts)} most frequent of {len(counts):,} variables."
    content = render_table(listed_counts.map(render_number_cell)) + "<p></p>"
    return render_section("Uses of each variable", caption, content)


def _render_formulas(best_runs: pd.DataFrame) -> Iterator[str]:
    for method, run in best_runs.dropna(subset="formula").iterrows():
        title = f"{method}: {run['size']:.0f} nodes, RMSE {run['train_rmse']:.4g} training, {run['test_rmse']:.4g} test"
        yield f"<details><summary>{escape(title)}</summary><pre>{escape(run['formula'])}</pre></details>"
