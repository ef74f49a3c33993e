"""Waiting on conditions, finding processes and starting Dask clusters, for the tests of parallel execution."""

import os
import time
from collections import defaultdict
from contextlib import contextmanager, suppress

import joblib
import psutil
import pytest

from symnagp.parallel import process_backend

TIMEOUT_SECONDS = 120  # reached only by a failing test


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"{condition} is still false after {TIMEOUT_SECONDS} s"
        time.sleep(0.01)


def list_worker_processes():
    """The live descendants of this process, except the resource trackers, which last as long as it does."""
    processes = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE and "resource_tracker" not in " ".join(process.cmdline()):
                processes.add(process)
    return processes


def list_process_group(group_id):
    processes = []
    for process in psutil.process_iter():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if os.getpgid(process.pid) == group_id and process.status() != psutil.STATUS_ZOMBIE:
                processes.append(process)
    return processes


@contextmanager
def expect_no_leftover_processes():
    """Start with no idle worker and keep none. Yield a function that lists the processes started in the context."""
    earlier_processes = list_worker_processes()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(process_backend, "_idle_workers", defaultdict(dict))
        monkeypatch.setattr(process_backend, "_IDLE_TIMEOUT_SECONDS", 0)
        yield lambda: list_worker_processes() - earlier_processes
    wait_until(lambda: list_worker_processes() <= earlier_processes)


@contextmanager
def use_dask_cluster(worker_count=2, processes=True, **backend_options):
    """Yield the client of a new cluster on localhost, which is joblib's backend. Killed workers are not restarted."""
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask", **backend_options):
        for nanny in cluster.workers.values() if processes else ():
            nanny.instantiate = nanny.close  # a nanny calls `instantiate` when its worker dies
        yield client
