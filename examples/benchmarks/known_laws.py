"""Count the known laws that the default search recovers in ten seconds each, with and without noise.

Usage: python examples/benchmarks/known_laws.py [SCENARIO ...] [--jobs 2] [--seed 0]
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from measurement import print_table_header, print_table_row
from recovery import DEFAULT_ROW_COUNT, LAW_OPERATORS, Problem, add_noise, is_recovered, is_srbench_solution, load_suite

from symnagp import SymbolicRegressor

MAX_TIME = 10


class Scenario(NamedTuple):
    suite: str
    noise_level: float = 0.0
    row_count: int = DEFAULT_ROW_COUNT
    loss: str = "squared"  # with "relative", the noise is also proportional to each value


SCENARIOS = {
    "feynman": Scenario("feynman"),
    "feynman-noisy": Scenario("feynman", noise_level=0.01),
    "strogatz": Scenario("strogatz"),
    "strogatz-noisy": Scenario("strogatz", noise_level=0.01),
    "real": Scenario("real"),
    "real-noisy": Scenario("real", noise_level=0.01),
    "real-30-rows": Scenario("real", noise_level=0.01, row_count=30, loss="relative"),
}


class RecoveryResult(NamedTuple):
    law_name: str
    is_recovered: bool
    is_srbench_solution: bool
    seconds: float


def evaluate_recovery(problem: Problem, scenario: Scenario, seed: int) -> RecoveryResult:
    y = add_noise(problem.y_true, scenario.noise_level, seed, relative=scenario.loss == "relative")
    SymbolicRegressor(max_evals=1).fit(problem.X, y)  # loads the kernels
    start = time.perf_counter()
    estimator = SymbolicRegressor(LAW_OPERATORS, max_time=MAX_TIME, loss=scenario.loss, random_state=seed)
    estimator.fit(problem.X, y).predict(problem.X)
    seconds = time.perf_counter() - start
    return RecoveryResult(
        problem.law.name,
        is_recovered(estimator.model_, problem, noisy=scenario.noise_level > 0),
        is_srbench_solution(estimator.model_, problem.law),
        seconds,
    )


def print_scenario_row(name: str, results: list[RecoveryResult]) -> None:
    recovery_seconds = [result.seconds for result in results if result.is_recovered]
    srbench_count = sum(result.is_srbench_solution for result in results)
    missed_laws = " ".join(result.law_name for result in results if not result.is_recovered)
    median_seconds = f"{np.median(recovery_seconds):.2f}"
    print_table_row(name, len(results), len(recovery_seconds), srbench_count, median_seconds, missed_laws)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS, help=", ".join(SCENARIOS))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_table_header("scenario", "laws", "recovered", "by SRBench's test", "median seconds", "missed")
    for name in arguments.scenarios:
        scenario = SCENARIOS[name]
        problems = load_suite(scenario.suite, arguments.seed, scenario.row_count)
        tasks = (delayed(evaluate_recovery)(problem, scenario, arguments.seed) for problem in problems)
        print_scenario_row(name, Parallel(arguments.jobs)(tasks))


if __name__ == "__main__":
    main()
