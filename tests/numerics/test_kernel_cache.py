import ast
import importlib
import inspect
import os
import pkgutil
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import is_jitted

import symnagp
from symnagp import Model
from symnagp.numerics import kernel_cache
from symnagp.numerics.jit import compile_kernel

PACKAGE_DIRECTORY = Path(symnagp.__file__).parent
COMPILATION_NOTICE = "compiling its kernels"
WRITE_FAILURE_NOTICE = "cannot cache its kernels"
COMMAND_TIMEOUT = 300  # seconds

# The kernel and its callee are in different modules, so numba alone would miss an edit to the callee.
CALLEE_SOURCE = """
from symnagp.numerics.jit import compile_helper

@compile_helper
def get_offset():
    return {offset}
"""
KERNEL_SOURCE = """
from symnagp.callee import get_offset
from symnagp.numerics.jit import compile_kernel

@compile_kernel
def add_offset(value):
    return value + get_offset()

print(add_offset(100))
"""


def invert_middle_bytes(content):
    middle = len(content) // 2
    return content[:middle] + bytes(255 - byte for byte in content[middle : middle + 64]) + content[middle + 64 :]


CORRUPTIONS = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "inverted": invert_middle_bytes,
}


class Installation:
    """A copy of the package's JIT modules in `directory`, with one small kernel that runs in a subprocess."""

    def __init__(self, directory, cache_directory, offset=1):
        self.directory = directory
        self.cache_directory = cache_directory
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PACKAGE_DIRECTORY / "numerics", directory / "symnagp/numerics", ignore=ignore)
        (directory / "symnagp/__init__.py").touch()
        (directory / "symnagp/kernel.py").write_text(KERNEL_SOURCE)
        self.set_offset(offset)

    def set_offset(self, offset):
        (self.directory / "symnagp/callee.py").write_text(CALLEE_SOURCE.format(offset=offset))
        self.offset = offset

    def run_kernel(self, **options):
        """Assert that the kernel gives the result of the current source, and return standard error."""
        result = run_python(["-m", "symnagp.kernel"], self.directory, self.cache_directory, **options)
        assert int(result.stdout) == 100 + self.offset
        return result.stderr

    def list_cache_files(self):
        return [path for path in self.cache_directory.rglob("*") if path.is_file()]


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "installation", tmp_path / "cache")


def run_python(arguments, directory, cache_directory, **options):
    """Run Python with the package in `directory`, and assert that it succeeds."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)}
    command = [sys.executable, "-B", *map(str, arguments)]
    result = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True, timeout=COMMAND_TIMEOUT, **options
    )
    assert result.returncode == 0, result.stderr
    return result


def set_file_size_limit():
    """Make every write beyond 1,000 bytes fail, as on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def add_one(value):
    return value + 1


def call_new_kernel(value=1):
    """Call `add_one` as a new process would, assert its result, and return whether it was loaded from the cache."""
    kernel = compile_kernel(add_one)
    assert kernel(value) == value + 1
    return bool(kernel.stats.cache_hits)


@pytest.fixture
def cache_file(tmp_path, monkeypatch):
    """The only file of a cache that holds `add_one` for an integer."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not call_new_kernel()
    [path] = tmp_path.rglob("*.nb?")
    return path


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_file_is_recompiled_and_replaced(cache_file, corruption):
    cache_file.write_bytes(CORRUPTIONS[corruption](cache_file.read_bytes()))
    assert not call_new_kernel()
    assert call_new_kernel()


def test_file_of_another_signature_is_rejected(cache_file):
    call_new_kernel(0.5)
    [float_file] = set(cache_file.parent.iterdir()) - {cache_file}
    shutil.copyfile(cache_file, float_file)
    assert not call_new_kernel(0.5)


def test_file_that_cannot_be_read_or_replaced_is_ignored(cache_file):
    cache_file.unlink()
    cache_file.mkdir()
    assert not call_new_kernel()
    assert list(cache_file.parent.iterdir()) == [cache_file]


def test_least_recently_used_directories_are_removed(cache_file):
    old_directories = [cache_file.parent.with_name(f"kernels-{index}") for index in range(10)]
    other_directory = cache_file.parent.with_name("other")
    for timestamp, directory in enumerate([other_directory, *old_directories]):
        shutil.copytree(cache_file.parent, directory)
        os.utime(directory, (timestamp, timestamp))
    call_new_kernel(0.5)
    expected = {cache_file.parent, other_directory, *old_directories[1 - kernel_cache.MAX_DIRECTORY_COUNT :]}
    assert set(cache_file.parents[1].iterdir()) == expected


def test_loading_marks_directory_as_used(cache_file):
    os.utime(cache_file.parent, (0, 0))
    assert call_new_kernel()
    assert cache_file.parent.stat().st_mtime > 0


def test_failed_write_neither_fails_run_nor_leaves_code_of_old_source(installation):
    installation.run_kernel()
    old_files = installation.list_cache_files()
    installation.set_offset(2)
    assert WRITE_FAILURE_NOTICE in installation.run_kernel(preexec_fn=set_file_size_limit)
    assert installation.list_cache_files() == old_files
    assert COMPILATION_NOTICE in installation.run_kernel()
    installation.set_offset(1)
    assert installation.run_kernel() == ""


def test_concurrent_first_runs_leave_valid_cache(installation):
    with ThreadPoolExecutor(3) as executor:
        messages = list(executor.map(lambda _: installation.run_kernel(), range(3)))
    assert WRITE_FAILURE_NOTICE not in "".join(messages)
    assert len(installation.list_cache_files()) == 1
    assert installation.run_kernel() == ""


def test_installations_that_share_cache_directory_keep_their_kernels(installation, tmp_path):
    other_installation = Installation(tmp_path / "other", installation.cache_directory, offset=2)
    installation.run_kernel()
    other_installation.run_kernel()
    assert installation.run_kernel() == other_installation.run_kernel() == ""


def copy_warm_cache(cache_directory):
    """Copy the kernels that this installation has cached to where it finds them with this NUMBA_CACHE_DIR."""
    for function in list_compiled_functions():
        source = Path(kernel_cache.KernelCache(function).cache_path, kernel_cache._get_directory_name())
        subpath = UserProvidedCacheLocator.get_suitable_cache_subpath(inspect.getfile(function))
        destination = cache_directory / subpath / source.name
        if source.exists() and not destination.exists():
            shutil.copytree(source, destination)


def test_predict_command_recovers_from_corrupt_cache(tmp_path):
    Model.from_expr("2.5*a + 1", ["a"]).save(tmp_path / "model.json")
    Model.load(tmp_path / "model.json").predict(np.ones((1, 1)))  # caches the kernels that the command needs
    (tmp_path / "rows.csv").write_text("a\n2\n4\n")
    cache_directory = tmp_path / "cache"
    copy_warm_cache(cache_directory)
    kernel_files = list(cache_directory.rglob("evaluation.evaluate_rows-*"))
    for path in kernel_files:
        path.write_bytes(invert_middle_bytes(path.read_bytes()))

    arguments = ["-m", "symnagp", "predict", tmp_path / "model.json", tmp_path / "rows.csv"]
    first, second = (run_python(arguments, PACKAGE_DIRECTORY.parent, cache_directory) for _ in range(2))
    assert kernel_files
    assert COMPILATION_NOTICE in first.stderr
    assert second.stderr == ""
    assert first.stdout == second.stdout
    assert [float(line.split(",")[1]) for line in first.stdout.splitlines()[1:]] == [6, 11]


def is_package_module(module):
    return inspect.ismodule(module) and module.__name__.startswith("symnagp.")


def list_compiled_functions():
    """Return the Python function of every kernel and helper of the package."""
    names = [module.name for module in pkgutil.walk_packages(symnagp.__path__, "symnagp.")]
    modules = [importlib.import_module(name) for name in names if name != "symnagp.__main__"]
    return {value.py_func for module in modules for value in vars(module).values() if is_jitted(value)}


@cache
def find_import_sources(module):
    """Return, for each name that `module` imports with `from`, the name of the module that it comes from."""
    statements = [node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.ImportFrom)]
    return {alias.asname or alias.name: statement.module for statement in statements for alias in statement.names}


def find_dependencies(function):
    """Return the package's modules that define `function`, or a function or constant that its body reads."""
    module = inspect.getmodule(function)
    import_sources = find_import_sources(module)
    dependencies = {module}
    for name in import_sources.keys() & function.__code__.co_names:
        value = getattr(module, name)
        dependencies.add(value if inspect.ismodule(value) else importlib.import_module(import_sources[name]))
    return set(filter(is_package_module, dependencies))


def hash_sources_after_edit(module, monkeypatch):
    """Return the source digest that the package would have with a comment appended to `module`."""
    edited_path, read_original = Path(module.__file__), Path.read_bytes

    def read_edited(path):
        source = read_original(path)
        return source + b"# edited\n" if path == edited_path else source

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", read_edited)
        return kernel_cache._hash_kernel_sources()


def test_source_digest_covers_every_module_that_compiled_code_uses(monkeypatch):
    modules = set().union(*map(find_dependencies, list_compiled_functions()))
    # Kernels reach this module only through an import, since it defines no kernel or helper itself.
    assert importlib.import_module("symnagp.tape.complexity") in modules
    digest = kernel_cache._hash_kernel_sources()
    assert [module.__name__ for module in modules if hash_sources_after_edit(module, monkeypatch) == digest] == []


def test_source_digest_ignores_module_without_compiled_code(monkeypatch):
    module = importlib.import_module("symnagp.selection.snapping")
    assert hash_sources_after_edit(module, monkeypatch) == kernel_cache._hash_kernel_sources()
