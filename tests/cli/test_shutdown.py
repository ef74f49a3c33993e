"""SIGTERM, SIGHUP and closed pipes, mostly in real processes."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from processes import list_process_group, wait_until

from symnagp import Model, SymbolicRegressor
from symnagp.cli import fit_runner, progress
from symnagp.search.model_selection import ModelSelector

TIMEOUT_SECONDS = 300  # includes compiling the kernels
LONG_FIT = ("fit", "table.csv", "--time", "3000")
MAX_RMSE = 1.0  # the target's standard deviation is about 2


class Command:
    """`symnagp` in its own session, which identifies its processes even if they are orphaned."""

    def __init__(self, arguments, launcher, streams):
        self.process = subprocess.Popen(
            [*launcher, sys.executable, "-m", "symnagp", *arguments],
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
            start_new_session=True,
            text=True,
        )

    def list_processes(self):
        return list_process_group(self.process.pid)

    def has_two_workers(self):
        command_lines = []
        for process in self.list_processes():
            with suppress(psutil.Error):
                command_lines.append(" ".join(process.cmdline()))
        return sum("resource_tracker" not in line for line in command_lines) >= 3  # with the command itself

    def wait_for_progress(self):
        assert any("evaluations" in line for line in self.process.stderr)

    def wait_for_exit(self):
        """The exit status and standard error, once every process has ended."""
        _, stderr = self.process.communicate(timeout=TIMEOUT_SECONDS)
        wait_until(lambda: not self.list_processes())
        for text in "Traceback", "Exception ignored", "cut short":
            assert text not in (stderr or "")
        return self.process.returncode, stderr


@pytest.fixture
def start_command(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    commands = []

    def start_process(*arguments, launcher=(), **streams):
        commands.append(Command(arguments, launcher, streams))
        return commands[-1]

    yield start_process
    signal.signal(signal.SIGHUP, previous_handler)
    for command in commands:
        for process in command.list_processes():
            process.kill()


@pytest.fixture
def closed_pipe():
    """The write end of a pipe that has no reader."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_sigterm_saves_model_and_stops_workers(start_command):
    command = start_command(*LONG_FIT, "-j", "2", "-o", "m.json")
    wait_until(command.has_two_workers)
    command.process.terminate()
    assert command.wait_for_exit()[0] == 143
    assert Model.load("m.json").metrics.rmse < MAX_RMSE
    assert Model.load("m.checkpoint.json").metrics.rmse < MAX_RMSE


def test_sighup_saves_model_although_terminal_is_gone(start_command):
    controller, terminal = pty.openpty()
    command = start_command(*LONG_FIT, "-j", "2", stdout=terminal, stderr=terminal)
    os.close(terminal)
    while not command.has_two_workers():  # the live display blocks unless it is read
        os.read(controller, 65_536)
    os.close(controller)
    command.process.send_signal(signal.SIGHUP)
    assert command.wait_for_exit()[0] == 129
    assert Model.load("table-model.json").metrics.rmse < MAX_RMSE


def test_sighup_stays_ignored_under_nohup(start_command):
    command = start_command(*LONG_FIT, "-j", "1", launcher=["nohup"])
    command.wait_for_progress()
    command.process.send_signal(signal.SIGHUP)
    command.wait_for_progress()
    command.process.terminate()
    assert command.wait_for_exit()[0] == 143
    assert Model.load("table-model.json").metrics.rmse < MAX_RMSE


def test_pipe_closed_during_search_stops_it_and_saves_model(start_command):
    reader, writer = os.pipe()
    command = start_command(*LONG_FIT, "-j", "2", "-o", "m.json", stdout=writer)
    os.close(writer)
    wait_until(command.has_two_workers)
    os.close(reader)
    exit_status, stderr = command.wait_for_exit()
    assert exit_status == 141
    assert "Saved the model to m.json" in stderr
    assert Model.load("m.json").metrics.rmse < MAX_RMSE


def test_pipe_closed_before_search_still_gives_model(start_command, closed_pipe):
    command = start_command(*LONG_FIT, "-o", "m.json", stdout=closed_pipe, stderr=closed_pipe)
    assert command.wait_for_exit()[0] == 141
    assert Model.load("m.json").metrics.rmse < MAX_RMSE


@pytest.mark.parametrize("command_line", ["--help", "export model.json", "predict model.json table.csv"])
def test_closed_pipe_prints_nothing(start_command, saved_model, closed_pipe, command_line):
    assert start_command(*command_line.split(), stdout=closed_pipe).wait_for_exit() == (141, "")


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (progress._ProgressLogger, "__call__"),
        (ModelSelector, "select_best"),
        (fit_runner, "score_linear_baseline"),
        (SymbolicRegressor, "refit"),
        (Model, "save"),
    ],
    ids=["search", "model_selection", "scoring", "refit", "saving"],
)
def test_repeated_sigterm_in_any_phase_keeps_model(run_cli, table, monkeypatch, owner, name):
    SymbolicRegressor(max_evals=1).fit(table[["a"]], table.y)  # loading the kernels runs a model selection too
    original = getattr(owner, name)

    def call_after_signals(*arguments):
        for _ in range(2):
            signal.raise_signal(signal.SIGTERM)
        return original(*arguments)

    monkeypatch.setattr(owner, name, call_after_signals)
    handler = signal.getsignal(signal.SIGTERM)
    exit_code, stdout, _ = run_cli("fit", "table.csv", "--evals", 200, "--max-size", 15, "-j", 1, "-o", "m.json")
    assert exit_code == 143
    assert f"y = {Model.load('m.json')}" in stdout
    assert signal.getsignal(signal.SIGTERM) is handler


def test_sigterm_before_search_keeps_existing_output(run_cli, saved_model, monkeypatch):
    monkeypatch.setattr(SymbolicRegressor, "fit", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert run_cli(*LONG_FIT, "-o", "model.json").exit_code == 143
    assert Model.load("model.json") == saved_model
    assert not Path("model.checkpoint.json").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_full_disk_under_standard_error_does_not_end_fit(run_cli, table):
    command = [sys.executable, "-m", "symnagp", "fit", "table.csv", "--evals", "500", "-o", "m.json", "--json"]
    with Path("/dev/full").open("wb") as full_device:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=full_device, timeout=TIMEOUT_SECONDS, check=True)
    assert Model.load("m.json").metrics.rmse < MAX_RMSE
