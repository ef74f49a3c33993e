"""The disk cache of compiled kernels. A failure to read or write it costs a compilation, and never fails a run.

It replaces the file format of numba's cache, whose index can be left pointing at the machine code of other source, and
whose data is loaded unchecked. Here a directory belongs to one version of the source, and each file in it holds one
signature of one kernel, after a checksum.
"""

import hashlib
import os
import pickle
import re
import shutil
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, override

import llvmlite
import numba
from numba.core import config, serialize
from numba.core.caching import FunctionCache

MAX_DIRECTORY_COUNT = 4  # versions of the source whose kernels are kept, so that switching between them is fast

_DIRECTORY_PREFIX = "kernels-"
_NAME_DIGEST_LENGTH = 16  # hexadecimal digits in the name of a directory or file
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_KERNEL_MODULE_MARKER = re.compile(rb"\n(from numba|from symnagp\.numerics\.jit|class Batch)\b")


class KernelCache(FunctionCache):
    """The cache of one kernel, in a subdirectory of the directory that numba chooses for its package.

    The constructor raises RuntimeError if numba finds no writable directory.
    """

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self._directory = Path(self.cache_path, _get_directory_name())
        self._source_stamp = self._impl.locator.get_source_stamp()  # type: ignore[attr-defined]
        self._cache_file = _KernelFiles(self._directory, self._impl.filename_base)  # type: ignore[attr-defined]

    @override
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel, or None, which makes numba compile it."""
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # besides OSError, unpickling can raise any exception
            return None

    @override
    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # first, since it frees disk space
            _remove_old_directories(self._directory)
        try:
            super().save_overload(sig, data)
        except OSError as error:
            print_notice(f"cannot cache its kernels ({error.strerror}). Set NUMBA_CACHE_DIR to a writable directory.")

    @override
    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        # numba's key covers the signature, the processor and the function's bytecode.
        return *super()._index_key(sig, codegen), self._source_stamp, config.BOUNDSCHECK  # type: ignore[attr-defined, misc]


class _KernelFiles:
    """The files of one kernel, one for each key. numba calls it in place of its IndexDataCacheFile."""

    def __init__(self, directory: Path, kernel_name: str) -> None:
        self.directory = directory
        self.kernel_name = kernel_name

    def load(self, key: tuple) -> Any:
        """Return the data saved under `key`, or None if its checksum differs. A missing file raises OSError."""
        path = self._get_path(key)
        content = path.read_bytes()
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != _compute_checksum(path, payload):
            return None
        with suppress(OSError):
            os.utime(self.directory)  # `_remove_old_directories` reads this as the time of last use
        return pickle.loads(payload)

    def save(self, key: tuple, data: Any) -> None:
        """Replace the file of `key` atomically, so that concurrent processes need no lock."""
        path = self._get_path(key)
        payload = serialize.dumps(data)
        self.directory.mkdir(exist_ok=True)
        temporary_path = path.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            temporary_path.write_bytes(_compute_checksum(path, payload) + payload)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)

    def _get_path(self, key: tuple) -> Path:
        return self.directory / f"{self.kernel_name}.{_compute_name_digest(key)}.nbc"


@cache
def print_notice(text: str) -> None:
    """Write `text` to standard error, once in a process."""
    with suppress(OSError):  # standard error may be a file on the full disk
        print(f"symnagp: {text}", file=sys.stderr)


def _hash_kernel_sources() -> str:
    """A digest of every module of the package that holds compiled code, or a type that is passed to it."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if _KERNEL_MODULE_MARKER.search(source))).hexdigest()


@cache
def _get_directory_name() -> str:
    """A name that depends on the compiler and on all kernels' source, since numba misses a change to a callee."""
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
    return _DIRECTORY_PREFIX + _compute_name_digest((_hash_kernel_sources(), *versions))


def _compute_name_digest(key: tuple) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:_NAME_DIGEST_LENGTH]


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    """It also covers the names of `path` and its directory, so that a file is valid only under its own key."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + payload).digest()


def _remove_old_directories(current_directory: Path) -> None:
    """Remove the least recently used siblings of `current_directory`, down to MAX_DIRECTORY_COUNT with it.

    numba gives each installation its own parent directory. A process that loses its directory only compiles again.
    """
    siblings = set(current_directory.parent.glob(f"{_DIRECTORY_PREFIX}*")) - {current_directory}
    newest_first = sorted(siblings, key=lambda directory: directory.stat().st_mtime, reverse=True)
    for directory in newest_first[MAX_DIRECTORY_COUNT - 1 :]:
        shutil.rmtree(directory, ignore_errors=True)
