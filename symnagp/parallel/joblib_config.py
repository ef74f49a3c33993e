"""Choose the backend that `n_jobs` and the active `joblib.parallel_config` ask for."""

from collections.abc import Callable

from joblib.parallel import BACKENDS, get_active_backend

from symnagp.parallel.backend import Backend, ThreadBackend
from symnagp.parallel.process_backend import ProcessBackend
lazy from symnagp.parallel.dask_backend import DaskBackend


def get_configured_n_jobs() -> int:
    """The `n_jobs` of `parallel_config`, or else the default of its backend: -1 for Dask, and 1 for the others."""
    joblib_backend, n_jobs = get_active_backend()
    return int(n_jobs or joblib_backend.default_n_jobs)


def is_cluster_active() -> bool:
    joblib_backend, _ = get_active_backend()
    return type(joblib_backend) is BACKENDS.get("dask")  # joblib registers it on first use


def create_backend(function: Callable, initializer: Callable[[], None], n_jobs: int, max_workers: int) -> Backend:
    """Start at most `max_workers` local workers for `function`. As in joblib, a cluster is used whole."""
    if n_jobs == 1:
        return Backend()
    joblib_backend, _ = get_active_backend()
    if is_cluster_active():
        return DaskBackend(function, initializer, joblib_backend)
    worker_count = joblib_backend.effective_n_jobs(n_jobs)
    if worker_count == 1:
        return Backend()
    worker_count = min(worker_count, max_workers)
    if getattr(joblib_backend, "uses_threads", False):
        return ThreadBackend(function, worker_count)
    return ProcessBackend(function, initializer, worker_count, joblib_backend.inner_max_num_threads)
