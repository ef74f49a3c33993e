import subprocess
import sys

import joblib
import pytest

from symnagp.cli.cluster import connect_to_cluster


def test_joblib_tasks_run_on_cluster():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    )
    with cluster, connect_to_cluster(cluster.scheduler_address):
        worker_names = joblib.Parallel(n_jobs=-1)([joblib.delayed(lambda: distributed.get_worker().name)()])
    assert worker_names == [0]


def test_leaving_context_tolerates_unresponsive_scheduler(monkeypatch):
    distributed = pytest.importorskip("distributed")
    close_client = distributed.Client.close
    timeouts = []

    def close_and_time_out(client, timeout=None):
        monkeypatch.undo()
        timeouts.append(timeout)
        close_client(client)
        raise TimeoutError

    cluster = distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    )
    with cluster, connect_to_cluster(cluster.scheduler_address):
        monkeypatch.setattr(distributed.Client, "close", close_and_time_out)
    assert timeouts == [1]


def test_scheduler_without_dask_prints_install_command(table, tmp_path):
    # A new process is needed, because a lazy import that has been resolved once cannot fail again.
    script = "import sys; sys.modules['distributed'] = None; from symnagp.cli import main; main()"
    command = [sys.executable, "-c", script, "fit", tmp_path / "table.csv", "--scheduler", "unused://"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == "error: --scheduler needs Dask: pip install '.[dask]' in the symnagp checkout\n"
