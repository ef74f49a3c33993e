"""Run the islands' epochs in this process or on workers. The results are the same either way."""

from collections.abc import Iterator, Sequence
from functools import partial

from symnagp.parallel.joblib_config import is_cluster_active
from symnagp.parallel.task_pool import TaskPool
from symnagp.search.budget import Budget
from symnagp.search.islands.epoch import EpochResult, EpochTask, run_epoch
from symnagp.search.problem import SearchContext
from symnagp.search.warmup import load_kernels

# With a smaller budget, starting local processes costs more time than they save.
_MIN_PARALLEL_SECONDS, _MIN_PARALLEL_EVALUATIONS = 5, 50_000


class WorkerPool:
    def __init__(self, context: SearchContext, budget: Budget) -> None:
        self._n_jobs = _choose_n_jobs(context.config.n_jobs, budget)
        self._island_count = context.config.islands.island_count
        self._pool = TaskPool(partial(run_epoch, context), budget.get_remaining_seconds)

    def start_workers(self) -> None:
        """Make the workers load their kernels in the background, while the search continues in this process."""
        self._pool.start_workers(self._n_jobs, self._island_count, load_kernels)

    def run_tasks(self, tasks: Sequence[EpochTask]) -> Iterator[tuple[int, EpochResult]]:
        """Each task's index and result, in task order. Tasks that the end of the budget cuts off are left out."""
        results: dict[int, EpochResult] = {}
        next_index = 0
        for index, result in self._pool.run_tasks(tasks):
            results[index] = result
            while next_index in results:
                yield next_index, results.pop(next_index)
                next_index += 1
        yield from sorted(results.items())

    def close(self) -> None:
        self._pool.close()


def _choose_n_jobs(n_jobs: int, budget: Budget) -> int:
    """A negative `n_jobs` starts local processes only for a large budget. A cluster's workers are already running."""
    is_small_budget = (
        budget.search_seconds < _MIN_PARALLEL_SECONDS or budget.max_evaluations < _MIN_PARALLEL_EVALUATIONS
    )
    return 1 if n_jobs < 0 and is_small_budget and not is_cluster_active() else n_jobs
