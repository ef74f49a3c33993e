"""A recursive-descent parser for formulas. It accepts only arithmetic, and never executes the text."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from enum import StrEnum, auto
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import sympy

from symnagp.expression.nodes import EXACT_INTEGER_LIMIT, build_node, make_float
from symnagp.expression.operators import ALL_OPERATORS
from symnagp.tape.complexity import check_depth

MAX_TEXT_LENGTH = 100_000

_MAX_EXCERPT_LENGTH = 40  # characters of a token that an error message quotes


def parse_formula(text: str, symbols: Sequence[sympy.Symbol]) -> sympy.Expr:
    """Parse `text` into an unevaluated SymPy tree. A name that is not in `symbols` becomes a new Symbol.

    A column name may be written verbatim, including its spaces and punctuation, or between backticks.
    """
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"The formula has {len(text):,} characters, but the limit is {MAX_TEXT_LENGTH:,} characters.")
    return _Parser(text, symbols).parse_formula()


def read_formula(formula: Any, symbols: Sequence[sympy.Symbol]) -> sympy.Expr:
    """Convert `formula`, which is a string, a SymPy expression or a real number, to a SymPy tree."""
    if isinstance(formula, str):
        return parse_formula(formula, symbols)
    if isinstance(formula, sympy.Expr):
        return formula
    if isinstance(formula, Real):
        return make_float(float(formula))
    raise ValueError(f"A formula must be a string or a SymPy expression, not {type(formula).__name__}.")


class _TokenKind(StrEnum):
    VERBATIM_NAME = auto()  # a column name that is not an identifier, such as "flow rate"
    NUMBER = auto()
    IDENTIFIER = auto()
    QUOTED_NAME = auto()  # between backticks
    PUNCTUATOR = auto()
    INVALID = auto()
    END = auto()


class _Token(NamedTuple):
    kind: _TokenKind
    text: str
    position: int


_NUMBER_PATTERN = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_IDENTIFIER_PATTERN = r"[^\W\d]\w*"
# Each group is named after its _TokenKind.
_TOKEN_PATTERN = (
    rf"(?P<number>{_NUMBER_PATTERN})"
    rf"|(?P<identifier>{_IDENTIFIER_PATTERN})"
    r"|`(?P<quoted_name>(?:[^`]|``)*)`"
    r"|(?P<punctuator>\*\*|[-+*/^(),])"
    r"|(?P<invalid>\S)"
)
# Column names that are never matched verbatim: identifiers, numbers, and strings of digits and punctuators.
_ORDINARY_SYNTAX = re.compile(rf"{_IDENTIFIER_PATTERN}|{_NUMBER_PATTERN}|[\s\d()*/^+,.`-]*")


def _build_token_pattern(text: str, column_names: Iterable[str]) -> str:
    """Extend the token pattern with the `column_names` that occur verbatim in `text`. The longest match wins."""
    verbatim_names = [name for name in column_names if not _ORDINARY_SYNTAX.fullmatch(name) and name in text]
    if not verbatim_names:
        return _TOKEN_PATTERN
    alternatives = []
    for name in sorted(verbatim_names, key=len, reverse=True):
        word_boundary = r"(?!\w)" if name[-1].isalnum() else ""
        alternatives.append(re.escape(name) + word_boundary)
    return f"(?P<verbatim_name>{'|'.join(alternatives)})|{_TOKEN_PATTERN}"


def _iter_tokens(text: str, column_names: Iterable[str]) -> Iterator[_Token]:
    for match in re.finditer(_build_token_pattern(text, column_names), text):
        kind = _TokenKind(str(match.lastgroup))
        token_text = match[kind].replace("``", "`") if kind is _TokenKind.QUOTED_NAME else match[kind]
        yield _Token(kind, token_text, match.start())
    yield _Token(_TokenKind.END, "", len(text))


class _Parser:
    """Follows Python's precedence: -x**2 is -(x**2), and a**b**c is a**(b**c).

    The `depth` parameter of each method is the current nesting depth, which is limited to bound the recursion.
    """

    def __init__(self, text: str, symbols: Sequence[sympy.Symbol]) -> None:
        self.symbols = {symbol.name: symbol for symbol in symbols}
        # A column shadows the constant of the same name, unless the text writes the column as `pi` in backticks.
        self.pi_names = {"pi", "π"}.difference(self.symbols)
        if "`pi`" in text:
            self.pi_names.add("pi")
        self.tokens = _iter_tokens(text, self.symbols)
        self.token = next(self.tokens)

    def parse_formula(self) -> sympy.Expr:
        expr = self.parse_sum(depth=0)
        if self.token.kind is not _TokenKind.END:
            raise self.make_syntax_error("an operator such as * or +")
        return expr

    def parse_sum(self, depth: int) -> sympy.Expr:
        terms = [self.parse_product(depth)]
        while operator := self.match_punctuator("+", "-"):
            term = self.parse_product(depth)
            terms.append(term if operator == "+" else _build_negation(term))
        return build_node(sympy.Add, *terms) if len(terms) > 1 else terms[0]

    def parse_product(self, depth: int) -> sympy.Expr:
        factors = [self.parse_power(depth)]
        while operator := self.match_punctuator("*", "/"):
            factor = self.parse_power(depth)
            if operator == "*":
                factors.append(factor)
            elif factor.is_Number and factor.is_zero:
                raise ValueError("The formula divides by zero.")
            elif factor.is_Integer and factors[-1].is_Integer:
                factors[-1] /= factor  # an exact Rational
            else:
                factors.append(_build_reciprocal(factor))
        factors = [factor for factor in factors if factor is not sympy.S.One] or [sympy.S.One]
        return build_node(sympy.Mul, *factors) if len(factors) > 1 else factors[0]

    def parse_power(self, depth: int) -> sympy.Expr:
        """Parse any leading signs, an atom and its optional exponent."""
        check_depth(depth + 1)
        if sign := self.match_punctuator("+", "-"):
            operand = self.parse_power(depth + 1)
            return operand if sign == "+" else _build_negation(operand)
        first_token = self.token
        base = self.parse_atom(depth)
        if not self.match_punctuator("**", "^"):
            return base
        exponent = self.parse_power(depth + 1)
        # e**x is exp(x), but the e in e**2 is an ordinary name.
        is_euler = first_token.kind is _TokenKind.IDENTIFIER and first_token.text == "e" and "e" not in self.symbols
        if is_euler and not exponent.is_Number:
            return build_node(sympy.exp, exponent)
        return _build_power(base, exponent)

    def parse_atom(self, depth: int) -> sympy.Expr:
        """Parse a parenthesized sum, a number, a function call or a name."""
        if self.match_punctuator("("):
            expr = self.parse_sum(depth + 1)
            self.require_closing_parenthesis()
            return expr
        kind, text, _ = self.token
        if kind in (_TokenKind.PUNCTUATOR, _TokenKind.INVALID, _TokenKind.END):
            raise self.make_syntax_error("a number, a name or an opening parenthesis")
        self.token = next(self.tokens)
        if kind is _TokenKind.NUMBER:
            return _make_number(float(text), is_integer=text.isdigit(), source_text=text)
        if kind is not _TokenKind.IDENTIFIER:
            return self.resolve_symbol(text)
        if self.match_punctuator("("):
            return self.parse_call(text, depth + 1)
        return self.resolve_identifier(text)

    def parse_call(self, name: str, depth: int) -> sympy.Expr:
        """Parse the arguments and the closing parenthesis of a call to the function `name`."""
        function = _find_function(name)
        arguments = [self.parse_sum(depth)]
        while self.match_punctuator(","):
            arguments.append(self.parse_sum(depth))
        self.require_closing_parenthesis()
        is_variadic = name.lower() in ("min", "max")
        if len(arguments) < function.arity or (len(arguments) > function.arity and not is_variadic):
            expected = "one argument" if function.arity == 1 else "two arguments"
            raise ValueError(f"The function {name} takes {expected}, not {len(arguments)}.")
        return function.build_expr(*arguments)

    def resolve_identifier(self, name: str) -> sympy.Expr:
        if name in self.pi_names:
            return sympy.pi
        if name not in self.symbols and name in _FUNCTIONS and _FUNCTIONS[name].arity == 1:
            raise ValueError(f"{name} is a function, so it needs parentheses: {name}(...).")
        return self.resolve_symbol(name)

    def resolve_symbol(self, name: str) -> sympy.Symbol:
        return self.symbols[name] if name in self.symbols else sympy.Symbol(name)

    def match_punctuator(self, *punctuators: str) -> str | None:
        """If the current token is one of `punctuators`, consume it and return its text."""
        kind, text, _ = self.token
        if kind is not _TokenKind.PUNCTUATOR or text not in punctuators:
            return None
        self.token = next(self.tokens)
        return text

    def require_closing_parenthesis(self) -> None:
        if not self.match_punctuator(")"):
            raise self.make_syntax_error("an operator or a closing parenthesis")

    def make_syntax_error(self, expected: str) -> ValueError:
        kind, text, position = self.token
        if kind is _TokenKind.END:
            found = "the end of the text"
        else:
            found = f"{text[:_MAX_EXCERPT_LENGTH]!r} at character {position + 1}"
        hint = " Give only the right-hand side." if text == "=" else ""
        return ValueError(f"Cannot parse the formula: expected {expected}, found {found}.{hint}")


def _make_number(value: float, is_integer: bool, source_text: str) -> sympy.Expr:
    """Return `value` as an Integer or a Float. `source_text` is quoted in the error if `value` has overflowed."""
    if not math.isfinite(value):
        excerpt = source_text[:_MAX_EXCERPT_LENGTH]
        raise ValueError(f"The number {excerpt!r} in the formula is too large: the maximum is about 1.8e308.")
    return sympy.Integer(int(value)) if is_integer and abs(value) < EXACT_INTEGER_LIMIT else make_float(value)


def _build_negation(expr: sympy.Expr) -> sympy.Expr:
    return -expr if expr.is_Number else build_node(sympy.Mul, sympy.S.NegativeOne, expr)


def _build_reciprocal(expr: sympy.Expr) -> sympy.Expr:
    if expr.is_Pow and expr.exp.is_Rational and expr.exp.p > 0:
        return build_node(sympy.Pow, expr.base, -expr.exp)
    return build_node(sympy.Pow, expr, sympy.S.NegativeOne)


def _build_power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Build base**exponent. Numbers are evaluated as floats, because SymPy would compute every digit of 9**9**9."""
    if not (base.is_Number and exponent.is_Number):
        return build_node(sympy.Pow, base, exponent)
    try:
        value = math.pow(base, exponent)
    except OverflowError:
        value = math.inf
    except ValueError:
        raise ValueError(
            f"The formula raises {float(base):g} to {float(exponent):g}, which has no real value."
        ) from None
    return _make_number(value, is_integer=value.is_integer(), source_text=f"{float(base):g}**{float(exponent):g}")


def _build_logarithm(base: int, operand: sympy.Expr) -> sympy.Expr:
    denominator = build_node(sympy.log, sympy.Integer(base))
    return build_node(sympy.Mul, build_node(sympy.log, operand), _build_reciprocal(denominator))


class _Function(NamedTuple):
    arity: int
    build_expr: Callable[..., sympy.Expr]


def _build_function_table() -> dict[str, _Function]:
    functions = {
        operator.name: _Function(operator.arity, operator.build_expr)
        for operator in ALL_OPERATORS
        if operator.name.isidentifier()
    }
    functions |= {name.title(): functions[name] for name in ("abs", "min", "max")}  # SymPy's spelling
    functions |= {f"arc{name}": functions[f"a{name}"] for name in ("sin", "cos", "tan")}  # NumPy's spelling
    functions |= {f"log{base}": _Function(1, partial(_build_logarithm, base)) for base in (2, 10)}
    return functions | {"ln": functions["log"], "pow": _Function(2, _build_power)}


_FUNCTIONS = _build_function_table()


def _find_function(name: str) -> _Function:
    if name not in _FUNCTIONS:
        excerpt = name[:_MAX_EXCERPT_LENGTH]
        matches = get_close_matches(excerpt, _FUNCTIONS, n=1)
        hint = f"Did you mean {matches[0]!r}?" if matches else "To multiply, write * before the parenthesis."
        raise ValueError(f"The formula calls {excerpt!r}, which is not one of symnagp's functions. {hint}")
    return _FUNCTIONS[name]
