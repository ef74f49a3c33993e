"""Each test runs a parent process in a process group of its own, and waits for the group to become empty."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from processes import TIMEOUT_SECONDS, list_process_group, wait_until

SCRIPT_HEADER = f"""
import functools, os, pathlib, signal, sys
sys.path.append({str(Path(__file__).parents[1])!r})
from worker_tasks import call_task, hang_after_marking
from symnagp.parallel.task_pool import TaskPool
pool = TaskPool(call_task, make_crash_result=str)
"""


@contextmanager
def start_parent(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(
        command, process_group=0, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as parent:
        try:
            yield parent
            wait_until(lambda: not list_process_group(parent.pid))
        finally:
            for process in list_process_group(parent.pid):
                with suppress(ProcessLookupError):
                    os.kill(process.pid, signal.SIGKILL)


def run_parent(script):
    """The standard output of `script`, which must succeed and write nothing to standard error."""
    with start_parent(script) as parent:
        stdout, stderr = parent.communicate(timeout=TIMEOUT_SECONDS)
        assert (parent.returncode, stderr) == (0, "")
    return stdout


def test_busy_and_idle_workers_exit_when_parent_is_killed(tmp_path):
    script = """
pool.start_workers(2, 2)
list(pool.run_tasks([functools.partial(hang_after_marking, pathlib.Path(sys.argv[1]))]))
"""
    with start_parent(SCRIPT_HEADER + script, tmp_path / "started") as parent:
        wait_until((tmp_path / "started").exists)
        parent.kill()
        assert parent.communicate(timeout=TIMEOUT_SECONDS) == ("", "")


def test_stopped_idle_worker_does_not_block_exit():
    script = """
pool.start_workers(2, 2)
[(_, pid)] = pool.run_tasks([os.getpid])
pool.close()
os.kill(pid, signal.SIGSTOP)
print(pid != os.getpid())
"""
    assert run_parent(SCRIPT_HEADER + script) == "True\n"


def test_workers_ignore_sigint_from_their_start():
    script = """
signal.signal(signal.SIGINT, lambda *_: None)
pool.start_workers(2, 2)
for _ in range(2):
    os.killpg(0, signal.SIGINT)
    print(list(pool.run_tasks([int])))
"""
    assert run_parent(SCRIPT_HEADER + script) == "[(0, 0)]\n" * 2


def test_fit_command_leaves_no_process(tmp_path):
    np.savetxt(tmp_path / "table.csv", np.random.default_rng(0).uniform(size=(30, 3)), delimiter=",")
    script = "from symnagp.cli import main; main()"
    with start_parent(script, "fit", tmp_path / "table.csv", "--evals=600", "--jobs=2") as parent:
        _, stderr = parent.communicate(timeout=TIMEOUT_SECONDS)
        assert parent.returncode == 0, stderr
