import runpy
import sys

import pytest


@pytest.fixture
def run_peer(examples):
    return runpy.run_path(str(examples / "benchmarks" / "peers.py"))["run_peer"]


def test_run_peer_passes_arguments_and_decodes_last_line(run_peer, tmp_path):
    script = tmp_path / "peer.py"
    script.write_text("import json, sys; print('log message'); print(json.dumps(sys.argv[1:]))")
    assert run_peer(sys.executable, script, "concrete", 3) == ["concrete", "3"]


def test_run_peer_reports_stderr_of_failed_script(run_peer, tmp_path):
    script = tmp_path / "peer.py"
    script.write_text("import missing_package")
    with pytest.raises(SystemExit, match=r"(?s)No module named 'missing_package'.*exited with status 1"):
        run_peer(sys.executable, script)


def test_run_peer_reports_missing_interpreter(run_peer, tmp_path):
    with pytest.raises(SystemExit, match="Cannot run operon_peer.py with the interpreter"):
        run_peer(str(tmp_path / "python"), "operon_peer.py")
