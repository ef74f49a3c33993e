"""Run the paper's experiment on its four tables, and print the results in docs/paper-results.md.

Usage: python examples/benchmarks/paper_claims.py DIRECTORY [--jobs N] [--without METHOD ...]

The reports and the cached runs are written to DIRECTORY. A second call resumes from that cache.
"""

import argparse
from pathlib import Path

import pandas as pd
from datasets import get_data_directory

from symnagp import NAGPRegressor, compare
from symnagp.evaluation.comparison import Comparison
from symnagp.evaluation.inputs import DEFAULT_METHODS
from symnagp.evaluation.statistics import compute_rank_sum_p_values

TABLES = ["bioavailability", "concrete", "energy", "ppb"]
NAGP_VARIANTS = {
    "nagp, reversed": NAGPRegressor(criteria=NAGPRegressor().criteria[::-1]),
    "nagp, m = 3": NAGPRegressor(n_expressions=3),
}


def print_frame(title: str, frame: pd.DataFrame) -> None:
    print(f"\n{title}\n{frame.to_string(float_format='{:.4g}'.format, na_rep='')}")


def compute_variant_p_values(experiment: Comparison, variants: Comparison, table: str) -> pd.Series:
    """The corrected p-value of each variant's test RMSE on `table`, against that of NAGP."""
    samples = {"nagp": experiment.get_samples(table, "test_rmse")["nagp"]} | variants.get_samples(table, "test_rmse")
    return compute_rank_sum_p_values(samples)["nagp"]


def print_results(experiment: Comparison, variants: Comparison) -> None:
    cpu_minutes = experiment.runs["cpu_seconds"].sum() / 60
    print(f"The experiment's {len(experiment.runs)} fits took {cpu_minutes:.1f} CPU minutes.")
    runs = pd.concat([experiment.runs, variants.runs])
    for metric in ("test_rmse", "train_rmse", "evolved_size", "size", "cpu_seconds"):
        medians = runs.pivot_table(metric, index="method", columns="table", aggfunc="median", sort=False)
        print_frame(f"Median {metric}", medians)
    for method in ("nagp", "nagp-50"):
        p_values = {table: experiment.p_values(table)[method] for table in TABLES}
        print_frame(f"Corrected p-values of {method}'s test RMSE", pd.DataFrame(p_values))
    p_values = {table: compute_variant_p_values(experiment, variants, table) for table in TABLES}
    print_frame("Corrected p-values of nagp's test RMSE against its variants", pd.DataFrame(p_values))
    print_frame("Percentage of the last generation with each alignment failure", 100 * experiment.alignment_failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--without", nargs="+", default=[], metavar="METHOD")
    arguments = parser.parse_args()
    output_directory = arguments.output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    paths = [get_data_directory() / "paper" / f"{table}.csv" for table in TABLES]
    methods = [method for method in DEFAULT_METHODS if method not in arguments.without]
    experiment = compare(paths, methods, output=output_directory / "experiment.html", n_jobs=arguments.jobs)
    variants = compare(paths, NAGP_VARIANTS, output=output_directory / "variants.html", n_jobs=arguments.jobs)
    print_results(experiment, variants)


if __name__ == "__main__":
    main()
