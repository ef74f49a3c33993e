"""Compilation of a formula to a numba function, through `sympy.lambdify`."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, override

import numba
import numpy as np
import sympy

from symnagp.export.print_tree import PrintNode, build_evaluation_tree
from symnagp.export.printer import Fragment
from symnagp.export.statements import StatementPrinter
from symnagp.expression.conversion import to_expr, to_tape
from symnagp.numerics import elementary
from symnagp.numerics.jit import compile_kernel
from symnagp.tape.accessors import get_variable_indices
from symnagp.tape.evaluation import evaluate_rows
from symnagp.tape.layout import Tape
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

MAX_COMPILED_NODES = 750  # a larger formula compiles slowly and gains little, so the tape interpreter evaluates it
BLOCK_SIZE = 32  # rows; above 64, LLVM copies them with gather instructions, which can take three times as long

_MAX_INTEGER_EXPONENT = 64  # up to this exponent, numba computes an integer power by multiplication

# fastmath is set explicitly so that it is not inherited from a caller.
_JIT_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": False}
_jit = numba.njit(nogil=True, **_JIT_OPTIONS)
_jit_inline = numba.njit(forceinline=True, **_JIT_OPTIONS)


def compile_batch(expr: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Callable[[np.ndarray], np.ndarray]:
    """Return a numba function from X (rows by columns, any real dtype) to one float64 a row, NaN outside the domain."""
    tape = to_tape(expr, symbols)
    column_count = len(symbols)
    if len(tape) > MAX_COMPILED_NODES:
        predict_rows = _compile_interpreter_call(tape)
    else:
        predict_rows = _compile_block_loop(tape, column_count)
    noun = "column" if column_count == 1 else "columns"
    shape_message = f"X must be a two-dimensional array with {column_count} {noun}."

    def predict(X: np.ndarray) -> np.ndarray:
        if X.ndim != 2:  # a separate branch, because numba resolves it at compile time
            raise ValueError(shape_message)
        if X.shape[1] != column_count:
            raise ValueError(shape_message)
        return predict_rows(X)

    return _jit(predict)


def compile_scalar(expr: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Callable[..., float]:
    """Return a numba function from one number for each of `symbols` to a float, NaN outside the domain."""
    tape = to_tape(expr, symbols)
    parameters = _make_placeholders(len(symbols))
    if len(tape) > MAX_COMPILED_NODES:
        function = _build_interpreter_function(parameters, tape)
    else:
        variable_names = {symbol: symbol.name for symbol in parameters}
        function = _build_lambdified_function(parameters, tape, variable_names, _SCALAR_NAMESPACE)
    signature = numba.float64(*[numba.float64] * len(symbols))  # converts integer arguments, which could overflow
    return numba.njit(signature, nogil=True, **_JIT_OPTIONS)(function)


def _compile_block_loop(tape: Tape, column_count: int) -> Callable:
    """Compile a loop that copies each block of rows to a column-major buffer, so that the formula is vectorized."""
    used_columns = get_variable_indices(tape)
    buffer_reads = {column: f"block[{index * BLOCK_SIZE} + row]" for index, column in enumerate(used_columns)}
    placeholders = _make_placeholders(column_count)
    variable_names = {symbol: buffer_reads.get(column, "") for column, symbol in enumerate(placeholders)}
    evaluate_row = _jit_inline(
        _build_lambdified_function(sympy.symbols("block row"), tape, variable_names, _VECTOR_NAMESPACE)
    )

    def predict_rows(X: np.ndarray) -> np.ndarray:
        predictions = np.empty(len(X))
        block = np.empty(len(used_columns) * BLOCK_SIZE)
        for start in range(0, len(X), BLOCK_SIZE):
            block_rows = X[start : start + BLOCK_SIZE]
            block_predictions = predictions[start : start + BLOCK_SIZE]
            for row in range(len(block_rows)):
                for index in range(len(used_columns)):
                    block[index * BLOCK_SIZE + row] = block_rows[row, used_columns[index]]
            for row in range(len(block_rows)):
                block_predictions[row] = evaluate_row(block, row)
        return predictions

    return _jit_inline(predict_rows)


def _compile_interpreter_call(tape: Tape) -> Callable:
    def predict_rows(X: np.ndarray) -> np.ndarray:
        predictions = evaluate_rows(tape.copy(), np.ascontiguousarray(X).astype(np.float64))
        for row in range(len(predictions)):
            predictions[row] = _replace_infinity(predictions[row])
        return predictions

    return _jit(predict_rows)


def _build_interpreter_function(parameters: Sequence[sympy.Symbol], tape: Tape) -> Callable:
    """Return a Python function of `parameters` that passes them to the tape interpreter as one row."""
    predict_rows = _compile_interpreter_call(tape)

    def predict_row(row: tuple[float, ...]) -> float:
        return predict_rows(np.array(row).reshape(1, -1))[0]

    call = sympy.Function("predict_row")(sympy.Tuple(*parameters))
    return sympy.lambdify(parameters, call, [{"predict_row": _jit(predict_row)}])


def _make_placeholders(count: int) -> list[sympy.Symbol]:
    """Return symbols x0, x1, ..., which keep column names out of the generated source and `lambdify`'s namespace."""
    return [sympy.Symbol(f"x{column}") for column in range(count)]


def _build_lambdified_function(
    parameters: Sequence[sympy.Symbol],
    tape: Tape,
    variable_names: Mapping[sympy.Symbol, str],
    namespace: Mapping[str, Callable],
) -> Callable:
    """Return a Python function of `parameters` that evaluates `tape` with the functions in `namespace`.

    `variable_names` maps the symbol of each column, in order, to the source code that reads it.
    """
    symbols = list(variable_names)

    def print_statements(expr: sympy.Expr) -> tuple[list[tuple[str, str]], str]:
        root = build_evaluation_tree(expr, symbols)
        temporaries, result_expression = _NumbaPrinter(variable_names).print_statements(root)
        assignments = [(name, f"({expression})") for name, expression in temporaries]
        return assignments, f"replace_infinity({result_expression})"

    # The `cse` hook returns finished source code, so `printer` passes it through unchanged.
    return sympy.lambdify(
        parameters,
        to_expr(tape, symbols),
        [namespace],
        printer=lambda source: source,
        cse=print_statements,
        use_imps=False,
        docstring_limit=0,
    )


@_jit_inline
def _replace_infinity(value: float) -> float:
    """Return `value` if it is finite, and NaN otherwise."""
    return value if abs(value) < math.inf else math.nan


@_jit_inline
def _divide_protected(numerator: float, denominator: float) -> float:
    return 1.0 if abs(denominator) <= PROTECTED_DIVISION_THRESHOLD else numerator / denominator


# Cached kernels: the uncached originals would be compiled, with a compilation notice, in every process.
_vector_exp = compile_kernel(elementary.exp.py_func, forceinline=True)
_vector_log = compile_kernel(elementary.log.py_func, forceinline=True)
_vector_tanh = compile_kernel(elementary.tanh.py_func, forceinline=True)


@_jit_inline
def _compute_fractional_power(base: float, exponent: float) -> float:
    return _vector_exp(exponent * _vector_log(base))


# By operator name.
_OPERATOR_FUNCTIONS: dict[str, Callable] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log")},
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "tanh", "asin", "acos", "atan")},
    "abs": abs,
    "cbrt": np.cbrt,
    "min": np.minimum,
    "max": np.maximum,
    "protected_div": _divide_protected,
}

# The globals of the generated source.
_SCALAR_NAMESPACE: dict[str, Callable] = {
    **_OPERATOR_FUNCTIONS,
    "power": math.pow,
    "fractional_power": math.pow,
    "replace_infinity": _replace_infinity,
}
_VECTOR_NAMESPACE: dict[str, Callable] = {
    **_SCALAR_NAMESPACE,
    "exp": _vector_exp,
    "log": _vector_log,
    "tanh": _vector_tanh,
    "fractional_power": _compute_fractional_power,
}


class _NumbaPrinter(StatementPrinter):
    format_name = "numba"
    function_names = {name: name for name in _OPERATOR_FUNCTIONS}

    @override
    def visit_power(self, node: PrintNode, base: Fragment, exponent: Fragment) -> Fragment:
        if node.value is None:
            return self.format_call("power", base, exponent)
        if node.value % 1:
            return self.format_call("fractional_power", base, exponent)
        if node.value <= _MAX_INTEGER_EXPONENT:
            return super().visit_power(node, base, Fragment(str(int(node.value))))
        return self.format_call("power", base, exponent)
