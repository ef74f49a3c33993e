"""Functions that tests run on workers. A worker imports this module, so it imports nothing heavy."""

import os
import signal
import threading


def call_task(task, _should_stop):
    return task()


def kill_own_process():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_process_once(marker_path):
    """Kill the first process that calls this with `marker_path`."""
    try:
        marker_path.touch(exist_ok=False)
    except FileExistsError:
        return
    kill_own_process()


def kill_unless_parent(parent_pid):
    if os.getpid() != parent_pid:
        kill_own_process()
    return parent_pid


def hang_after_marking(marker_path):
    marker_path.touch()
    threading.Event().wait()
