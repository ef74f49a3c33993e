"""Writing an output file, so that a failure leaves the previous content intact."""

import errno
import os
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from symnagp.output.kinds import FileKind

_DESCRIPTOR_DIRECTORY = Path("/dev/fd")
_MAX_SYMLINK_DEPTH = 40


def write_output(path: str | PathLike, kind: FileKind, content: bytes) -> None:
    """Write `content` to `path`, as `open_output` does."""
    with open_output(path, kind) as stream:
        stream.write(content)


@contextmanager
def open_output(path: str | PathLike, kind: FileKind) -> Iterator[BinaryIO]:
    """A stream whose content replaces the file at `path` if the block raises no exception.

    A symbolic link is followed, and an existing file keeps its permissions. A device, a FIFO or an open file
    descriptor is written directly, so the stream may not be seekable. Raises the errors of `check_output`.
    """
    path = Path(path)
    check_output(path, kind)
    with _set_error_filename(path), _open_destination(path) as stream:
        yield stream


def check_output(path: Path, kind: FileKind) -> None:
    """Raise a ValueError if the suffix or content of `path` is not of `kind`, or an OSError if it is not writable."""
    kind.check_suffix(path)
    _check_access(path)
    if not is_stream(path):
        kind.check_replaceable(path)


def _check_access(path: Path) -> None:
    """Raise an OSError if `path` cannot be written. It is not opened, which would end the input of a FIFO's reader."""
    if _find_descriptor(path) is not None:
        return
    with _set_error_filename(path):
        if path.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if not is_stream(path):
            tempfile.TemporaryFile(dir=path.resolve().parent).close()


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a FIFO or an open file descriptor, none of which can be replaced."""
    return _find_descriptor(path) is not None or (path.exists() and not path.is_file())


def _find_descriptor(path: Path) -> int | None:
    """The file descriptor that `path` refers to, such as 1 for /dev/stdout, or None."""
    for _ in range(_MAX_SYMLINK_DEPTH):
        if path.name.isdecimal() and path.exists() and path.parent.resolve() == _DESCRIPTOR_DIRECTORY.resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _open_destination(path: Path) -> AbstractContextManager[BinaryIO]:
    if (descriptor := _find_descriptor(path)) is not None:
        return os.fdopen(os.dup(descriptor), "wb")  # opening `path` would truncate the file of a `>>` redirection
    return path.open("wb") if is_stream(path) else _open_replacement(path.resolve())


@contextmanager
def _open_replacement(path: Path) -> Iterator[BinaryIO]:
    """A temporary file beside `path`, which is renamed to `path` on success and removed on failure."""
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary_path.open("xb") as file:
            if path.exists():
                _copy_permissions(path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _copy_permissions(source: Path, destination: Path) -> None:
    """Copy the group, the owner and the mode, as far as the process and the file system allow."""
    status = source.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
    with suppress(PermissionError):
        destination.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def _set_error_filename(path: Path) -> Iterator[None]:
    """Make an OSError name `path`, instead of a temporary file or no file."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
