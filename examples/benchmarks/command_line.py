"""Time CLI commands, from interpreter start-up to exit.

Usage: python examples/benchmarks/command_line.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from datasets import EXAMPLE_DATA_DIRECTORY
from measurement import print_table_header, print_table_row

CONCRETE_PATH = EXAMPLE_DATA_DIRECTORY / "concrete.csv"
REPEAT_COUNT = 3
SYNTHETIC_TABLE_SHAPES = {"tall.csv": (1_000_000, 20), "wide.csv": (500, 5_000)}
COMMANDS = {
    "--help": ["--help"],
    "fit --time 1, 1,030 × 8": ["fit", CONCRETE_PATH, "--time", "1", "-o", "model.json"],
    "predict, 1,030 × 8": ["predict", "model.json", CONCRETE_PATH],
    "export --to c": ["export", "model.json", "--to", "c"],
    "plot": ["plot", "model.json", CONCRETE_PATH],
    "fit --time 1, 1,000,000 × 20": ["fit", "tall.csv", "--time", "1", "-o", "tall.json"],
    "predict, 1,000,000 × 20": ["predict", "tall.json", "tall.csv"],
    "fit --time 1, 500 × 5,000": ["fit", "wide.csv", "--time", "1"],
}


def write_synthetic_table(path: Path, row_count: int, column_count: int) -> None:
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (row_count, column_count))
    y = X[:, 0] * X[:, 1] / X[:, 2] + rng.normal(0, 0.05, row_count)
    header = ",".join([*(f"c{index}" for index in range(column_count)), "y"])
    np.savetxt(path, np.column_stack([X, y]), fmt="%.6g", delimiter=",", header=header, comments="")


def get_child_cpu_seconds() -> float:
    """The total CPU time of the child processes that have exited."""
    times = os.times()
    return times.children_user + times.children_system


def time_command(arguments: list, working_directory: Path) -> tuple[float, float]:
    """The wall-clock seconds and CPU seconds of `symnagp` with `arguments`."""
    command = [sys.executable, "-m", "symnagp", *arguments]
    wall_start = time.perf_counter()
    cpu_start = get_child_cpu_seconds()
    subprocess.run(command, cwd=working_directory, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - wall_start, get_child_cpu_seconds() - cpu_start


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for file_name, shape in SYNTHETIC_TABLE_SHAPES.items():
            write_synthetic_table(Path(directory, file_name), *shape)
        print_table_header("command", "seconds", "CPU seconds")
        for label, arguments in COMMANDS.items():
            timings = [time_command(arguments, Path(directory)) for _ in range(REPEAT_COUNT)]
            wall_seconds, cpu_seconds = np.median(timings, axis=0)
            print_table_row(f"`{label}`", f"{wall_seconds:.2f}", f"{cpu_seconds:.2f}")


if __name__ == "__main__":
    main()
