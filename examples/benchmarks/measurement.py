"""Measure error, size, time and memory, and print the results as Markdown tables.

The peer scripts import this module in older interpreters (see peers.py), so it must not use symnagp or new syntax.
"""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np


def compute_rmse(predictions: np.ndarray, y: np.ndarray) -> float:
    """The RMSE, or infinity if any of `predictions` is not finite."""
    rmse = np.sqrt(np.mean((predictions - y) ** 2))
    return float(rmse) if np.isfinite(rmse) else np.inf


def count_nodes(expr: Any) -> int:
    """The number of nodes in the SymPy expression `expr`, counted as `Model.size` counts them."""
    return 1 + sum(map(count_nodes, expr.args))


def measure_cpu_seconds(function: Callable[[], object], call_count: int = 1) -> float:
    """The mean CPU time of `call_count` calls of `function`."""
    start = time.process_time()
    for _ in range(call_count):
        function()
    return (time.process_time() - start) / call_count


def measure_peak_bytes(function: Callable[[], object]) -> int:
    """The peak memory that a call of `function` allocates. Tracing slows the call, so time it separately."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


def print_table_header(*column_names: str) -> None:
    print_table_row(*column_names)
    print("|---" * len(column_names) + "|")


def print_table_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
