"""The primitive set of one search: its operators as tapes, and the grammar that kernels draw from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from symnagp.expression.conversion import to_tape
from symnagp.expression.operators import Operator
from symnagp.search.variation.grammar import (
    ALLOWED_OPCODES_LENGTH,
    FIRST_OPERAND,
    FITTED_POWER,
    NEGATIVE_POWER,
    ROOT,
    SECOND_OPERAND,
    Grammar,
    uses_allowed_operators,
)
from symnagp.tape import opcodes as op
from symnagp.tape.accessors import concatenate_tapes, list_variable_references, make_tape, replace_variables
from symnagp.tape.layout import Tape
from symnagp.tape.standard_form import to_standard_form

# A feature whose midpoint is this many widths from zero is also used centered, and then only centered.
_CENTERING_THRESHOLD, _CENTERED_ONLY_THRESHOLD = 4.0, 1e3

_OPERAND_SYMBOLS = sympy.symbols("a b")


@dataclass(frozen=True)
class PrimitiveSet:
    """An operator's *template* is its tape, with the variables FIRST_OPERAND and SECOND_OPERAND as placeholders."""

    unary_templates: list[Tape]
    binary_templates: list[Tape]
    allowed_opcodes: np.ndarray  # a mask; see `uses_allowed_operators`

    @classmethod
    def from_operators(cls, operators: Sequence[Operator | sympy.Lambda], guesses: Sequence[Tape] = ()) -> PrimitiveSet:
        """The operators of a guess are allowed in its descendants, but mutation does not insert them."""
        templates = [_build_template(operator) for operator in operators]
        unary = [template for template in templates if not _is_binary(template)]
        binary = [template for template in templates if _is_binary(template)]
        allowed_opcodes = _infer_allowed_opcodes(concatenate_tapes([*templates, *guesses]))
        if allowed_opcodes[NEGATIVE_POWER]:
            unary.append(make_tape([(op.VARIABLE, 1, FIRST_OPERAND), (op.POWER, 2, -1.0)]))
        return cls(unary, binary, allowed_opcodes)

    @property
    def operator_count(self) -> int:
        return len(self.unary_templates) + len(self.binary_templates)

    def can_express(self, tape: Tape) -> bool:
        return uses_allowed_operators(to_standard_form(tape), self.allowed_opcodes)

    def build_grammar(self, features: np.ndarray, variable_bounds: np.ndarray) -> Grammar:
        """A grammar whose terminals are these `features`."""
        terminals = [tape for feature in features for tape in self._build_terminals(feature, *variable_bounds[feature])]
        trees = [*terminals, *self.unary_templates, *self.binary_templates]
        roots = np.cumsum([len(tree) for tree in trees]) - 1
        boundaries = [len(terminals), len(terminals) + len(self.unary_templates)]
        terminal_roots, unary_roots, binary_roots = np.split(roots, boundaries)
        return Grammar(concatenate_tapes(trees), terminal_roots, unary_roots, binary_roots, self.allowed_opcodes)

    def _build_terminals(self, feature: int, low: float, high: float) -> list[Tape]:
        variable = (op.VARIABLE, 1, feature)
        midpoint, width = (low + high) / 2, high - low
        if not (self.allowed_opcodes[op.ADD] and abs(midpoint) > _CENTERING_THRESHOLD * width):
            return [make_tape([variable])]
        centered = make_tape([(op.CONSTANT, 1, -midpoint), variable, (op.ADD, 3, 0.0)])
        return [centered] if abs(midpoint) > _CENTERED_ONLY_THRESHOLD * width else [make_tape([variable]), centered]


def _build_template(operator: Operator | sympy.Lambda) -> Tape:
    if isinstance(operator, sympy.Lambda):
        tape = to_tape(operator.expr, operator.variables)
    else:
        tape = to_tape(operator.build_expr(*_OPERAND_SYMBOLS[: operator.arity]), _OPERAND_SYMBOLS)
    placeholders = np.array([FIRST_OPERAND, SECOND_OPERAND])
    return replace_variables(tape, placeholders[list_variable_references(tape)])


def _is_binary(template: Tape) -> bool:
    return SECOND_OPERAND in list_variable_references(template)


def _infer_allowed_opcodes(forest: Tape) -> np.ndarray:
    """Everything that the operators in `forest` can express: x*x is a square, and exp(c*log(x)) is any power."""
    nodes = forest.tolist()
    allowed = np.zeros(ALLOWED_OPCODES_LENGTH, np.bool_)
    allowed[[op.CONSTANT, op.EXACT, op.PI, op.VARIABLE]] = True
    allowed[[opcode for opcode, _, _ in nodes]] = True
    # A product that starts with a number only scales, as in a - b = a + (-1)*b, and does not allow multiplication.
    product_starts = [nodes[node - span + 1] for node, (opcode, span, _) in enumerate(nodes) if opcode == op.MUL]
    allowed[op.MUL] = any(opcode not in (op.CONSTANT, op.EXACT) for opcode, _, _ in product_starts)
    exponents = np.array([value for opcode, _, value in nodes if opcode == op.POWER])
    allows_any_power = allowed[op.POW] or (allowed[op.EXP] and allowed[op.LOG])
    allowed[FITTED_POWER] = allows_any_power
    allowed[NEGATIVE_POWER] = allowed[op.POW] or (exponents < 0).any()
    allowed[ROOT] = allows_any_power or (exponents % 1 != 0).any()
    allowed[op.POWER] = allows_any_power or allowed[op.MUL] or (exponents > 1).any()
    return allowed
