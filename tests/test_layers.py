"""The rules on imports in docs/architecture.md."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def import_graph():
    return grimp.build_graph("symnagp", include_external_packages=True, cache_dir=None)


def test_packages_import_only_from_lower_layers():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_import_graph_includes_lazy_imports(import_graph):
    assert import_graph.direct_import_exists(importer="symnagp.export.registry", imported="symnagp.export.c")


def test_modules_have_no_import_cycle(import_graph):
    dependencies = {module: import_graph.find_modules_directly_imported_by(module) for module in import_graph.modules}
    assert set(TopologicalSorter(dependencies).static_order()) == import_graph.modules  # a cycle raises CycleError


@pytest.mark.parametrize("package", ["sympy", "sklearn", "pandas"])
def test_kernel_modules_do_not_import(import_graph, package):
    # export.compiled defines no kernel: it compiles a user's formula.
    kernel_modules = import_graph.find_modules_that_directly_import("symnagp.numerics.jit") - {
        "symnagp.export.compiled"
    }
    assert "symnagp.tape.rules" in kernel_modules
    assert not [module for module in kernel_modules if import_graph.chain_exists(module, package)]


def test_imported_packages_are_declared(import_graph):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [project["optional-dependencies"][name] for name in ("compare", "parquet", "dask")]
    declared = {
        re.match(r"[\w-]+", requirement)[0] for group in [project["dependencies"], *extras] for requirement in group
    }
    imported = {module.partition(".")[0] for module in import_graph.modules} - sys.stdlib_module_names - {"symnagp"}
    distributions = packages_distributions()
    assert {distributions[module][0].lower().replace("_", "-") for module in imported} <= declared


def test_imports_are_at_module_level():
    for path in (ROOT / "symnagp").rglob("*.py"):
        module = ast.parse(path.read_text("utf-8"))
        imports = [node for node in ast.walk(module) if isinstance(node, ast.Import | ast.ImportFrom)]
        assert all(node in module.body for node in imports), f"{path} should use `lazy import`"
