import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from symnagp.output.atomic import check_output, open_output, write_output
from symnagp.output.kinds import FileKind, match_head

LOG = FileKind("a log", (".txt",), match_head(rb"log"))


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "output.txt"
    path.write_bytes(b"log 1")
    return path


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_failure_preserves_existing_file_and_removes_temporary_file(path, error):
    with pytest.raises(type(error)), open_output(path, LOG) as stream:
        stream.write(b"log 2")
        stream.flush()
        raise error
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, b"log 1")]


def test_error_names_output_path(tmp_path):
    with pytest.raises(FileNotFoundError) as error_info:
        write_output(tmp_path / "absent" / "output.txt", LOG, b"log")
    assert error_info.value.filename == str(tmp_path / "absent" / "output.txt")
    with pytest.raises(IsADirectoryError):
        check_output(tmp_path, LOG)


def test_replacement_keeps_mode(path):
    path.chmod(0o640)
    write_output(path, LOG, b"log 2")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"log 2", 0o640)


def test_new_file_has_default_mode(path):
    write_output(path.with_name("new.txt"), LOG, b"log")
    assert path.with_name("new.txt").stat().st_mode == path.stat().st_mode


def test_read_only_file_is_not_replaced(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # a file's mode does not restrict the superuser
    with pytest.raises(PermissionError):
        write_output(path, LOG, b"log 2")
    assert path.read_bytes() == b"log 1"


@pytest.mark.parametrize("target_name", ["output.txt", "absent.txt"])
def test_symlink_is_followed(path, target_name):
    link = path.with_name("link.txt")
    link.symlink_to(target_name)
    write_output(link, LOG, b"log 2")
    assert link.is_symlink()
    assert path.with_name(target_name).read_bytes() == b"log 2"


def test_file_of_another_kind_is_not_replaced_through_symlink(path):
    path.write_bytes(b"x,y\n")
    path.with_name("link").symlink_to(path)
    with pytest.raises(ValueError, match="does not contain a log"):
        write_output(path.with_name("link"), LOG, b"log")
    assert path.read_bytes() == b"x,y\n"


def test_fifo_is_checked_without_reader_and_written_directly(tmp_path):
    fifo_path = tmp_path / "fifo"
    os.mkfifo(fifo_path)
    check_output(fifo_path, LOG)
    with os.fdopen(os.open(fifo_path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output(fifo_path, LOG, b"log")
        assert reader.read() == b"log"
    assert fifo_path.is_fifo()


def test_redirected_standard_output_is_appended_to(path):
    path.write_bytes(b"before ")
    script = (
        "from symnagp.output import atomic, kinds\n"
        "atomic.write_output('/dev/stdout', kinds.SAVED_MODEL, b'model')\n"
        "print(' after')"
    )
    with path.open("ab") as file:
        subprocess.run([sys.executable, "-c", script], stdout=file, check=True, cwd=Path(__file__).parents[2])
    assert path.read_bytes() == b"before model after\n"
