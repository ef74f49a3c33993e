"""The names that the top-level package exports, and the laziness of their imports."""

import subprocess
import sys

import pytest

import symnagp

DEFINING_MODULES = {
    "DomainWarning": "symnagp.model.domain",
    "ESAGPRegressor": "symnagp.estimators.esagp",
    "Front": "symnagp.model.front",
    "GSGPRegressor": "symnagp.estimators.gsgp",
    "Model": "symnagp.model.model",
    "NAGPRegressor": "symnagp.estimators.nagp",
    "Progress": "symnagp.optimize.progress",
    "SymbolicRegressor": "symnagp.estimators.symbolic",
    "UnseenLabelWarning": "symnagp.data.labels",
    "compare": "symnagp.evaluation.experiment",
}
HEAVY_PACKAGES = {"matplotlib", "numba", "numpy", "pandas", "scipy", "sklearn", "sympy"}


def list_imported_modules(statement):
    """Return the names in `sys.modules` after a new interpreter runs `statement`."""
    script = f"import sys; {statement}; print(*sys.modules)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


def test_all_lists_exactly_the_public_names():
    assert sorted(symnagp.__all__) == sorted(DEFINING_MODULES)


@pytest.mark.parametrize(("name", "module_name"), DEFINING_MODULES.items())
def test_public_name_resolves_to_its_definition(name, module_name):
    definition = getattr(symnagp, name)
    assert (definition.__module__, definition.__name__) == (module_name, name)


def test_importing_package_imports_no_heavy_dependency():
    assert HEAVY_PACKAGES.intersection(list_imported_modules("import symnagp")) == set()


def test_importing_model_does_not_import_scikit_learn():
    modules = list_imported_modules("from symnagp import Model")
    assert "symnagp.model.model" in modules
    assert "sklearn" not in modules
