"""The registry of methods by name. `symnagp --help` reads it, so an estimator is imported only when it is created."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

lazy from symnagp.data.validation import check_choice
lazy from symnagp.estimators.base import FormulaRegressor


class MethodSpec(NamedTuple):
    estimator_path: str  # "module:class", relative to this package
    parameters: dict[str, Any]


METHODS = {
    "aligned": MethodSpec("symbolic:SymbolicRegressor", {}),  # the default search
    "nagp": MethodSpec("nagp:NAGPRegressor", {}),
    "nagp-50": MethodSpec("nagp:NAGPRegressor", {"beta": 50}),
    "gsgp": MethodSpec("gsgp:GSGPRegressor", {}),
    "gsgp-ls": MethodSpec("gsgp:GSGPRegressor", {"local_search": 10}),
    "esagp": MethodSpec("esagp:ESAGPRegressor", {}),
    "esagp-2": MethodSpec("esagp:ESAGPRegressor", {"n_expressions": 3}),
    "pogp": MethodSpec("nagp:NAGPRegressor", {"criteria": ("angle",), "delta_k": 0.0}),
}


def make_estimator(name: str, **parameters: Any) -> FormulaRegressor:
    """Create an estimator for the method `name`. `parameters` override those of the registry entry."""
    check_choice("method", name, METHODS)
    spec = METHODS[name]
    estimator_class = resolve_name(f"{__package__}.{spec.estimator_path}")
    return estimator_class(**(spec.parameters | parameters))
