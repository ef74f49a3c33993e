"""Immutable, hashable tapes, for code that decomposes and rebuilds formulas in Python."""

import math
import operator
import struct
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from symnagp.tape.bounds import compute_node_bounds
from symnagp.tape.canonical import canonicalize_tape
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.layout import NODE, Tape
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, MUL, POW, POWER, VARIABLE

_NODE_STRUCT = struct.Struct("qqd")  # opcode, span and value, as in NODE
_FIELD_COUNT = 3
_TRIVIAL_VALUES = (0.0, 1.0, -1.0)
# Outside this range, merging the numbers of a product risks underflow or overflow.
_MIN_COEFFICIENT, _MAX_COEFFICIENT = 1e-300, 1e300


class Term:
    """A tree stored as the bytes of its tape. `op`, `span` and `value` are the fields of its root node."""

    def __init__(self, tape_bytes: bytes) -> None:
        self.tape_bytes = tape_bytes
        self.op, self.span, self.value = _NODE_STRUCT.unpack_from(tape_bytes, -_NODE_STRUCT.size)

    @classmethod
    def from_tape(cls, tape: Tape) -> Term:
        return cls(tape.tobytes())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.tape_bytes == other.tape_bytes

    def __hash__(self) -> int:
        return hash(self.tape_bytes)

    @property
    def tape(self) -> Tape:
        """A writable copy of the tape."""
        return np.frombuffer(bytearray(self.tape_bytes), NODE)

    @property
    def is_number(self) -> bool:
        return self.op <= EXACT

    @cached_property
    def args(self) -> list[Term]:
        """The operands of the root, from left to right."""
        operands = []
        end = len(self.tape_bytes) - _NODE_STRUCT.size
        while end:
            _, span, _ = _NODE_STRUCT.unpack_from(self.tape_bytes, end - _NODE_STRUCT.size)
            start = end - span * _NODE_STRUCT.size
            operands.append(Term(self.tape_bytes[start:end]))
            end = start
        return operands[::-1]

    @cached_property
    def opcodes(self) -> list[int]:
        """The opcode of each node, in tape order."""
        return memoryview(self.tape_bytes).cast("q")[::_FIELD_COUNT].tolist()

    @property
    def node_count(self) -> int:
        return compute_complexity(self.tape)

    @cached_property
    def cost(self) -> tuple[int, int, int]:
        """The numbers of nodes, of fitted constants and of variable references."""
        return self.node_count, self.opcodes.count(CONSTANT), self.opcodes.count(VARIABLE)

    def is_simpler_than(self, other: Term) -> bool:
        """Return whether `cost` is lower than that of `other` in some component and higher in none."""
        return self.cost != other.cost and all(map(operator.le, self.cost, other.cost, strict=True))

    @property
    def terms(self) -> list[Term]:
        """The operands of a sum. Any other tree is a sum of one term."""
        return self.args if self.op == ADD else [self]

    @property
    def factors(self) -> list[Term]:
        """The operands of a product. Any other tree is a product of one factor."""
        return self.args if self.op == MUL else [self]

    @property
    def base_and_exponent(self) -> tuple[Term, float]:
        """The base and exact exponent of a POWER. Any other tree is its own base, with exponent 1."""
        return (self.args[0], self.value) if self.op == POWER else (self, 1.0)

    @cached_property
    def coefficient(self) -> Term:
        """The numeric factor of a canonical term, or ONE if it has none."""
        first_factor = self.factors[0]
        return first_factor if first_factor.is_number else ONE

    @cached_property
    def exponents(self) -> dict[Term, float]:
        """The exact exponent of each factor of a canonical term, by base. The coefficient is excluded."""
        factors = self.factors
        if factors[0].is_number:
            factors = factors[1:]
        return dict(factor.base_and_exponent for factor in factors)

    def compute_bounds(self, variable_bounds: np.ndarray) -> tuple[float, float]:
        """Return a lower and an upper bound on the value, for variables within `variable_bounds`."""
        lower, upper = compute_node_bounds(self.tape, variable_bounds)[-1].tolist()
        return lower, upper

    def flatten_operands(self) -> Term:
        """Return the tree with nested sums and nested products flattened, and each product's numbers merged."""
        operands = [operand.flatten_operands() for operand in self.args]
        if self.op not in (ADD, MUL):
            return make_operation(self.op, operands, self.value)
        operands = flatten_operands(self.op, operands)
        return make_operation(ADD, operands) if self.op == ADD else _merge_numeric_factors(operands)

    def to_canonical_form(self) -> Term:
        """Return the form that `canonicalize_tape` gives, with trivial fitted constants turned into exact numbers."""
        term = Term.from_tape(canonicalize_tape(self.tape))
        trivial_nodes = _find_trivial_constants(term)
        if not trivial_nodes:
            return term
        tape = term.tape
        tape["op"][trivial_nodes] = EXACT
        return Term.from_tape(tape).to_canonical_form()


def _merge_numeric_factors(factors: list[Term]) -> Term:
    """Return the product of `factors`, with their numbers multiplied into one leading coefficient."""
    numbers = [factor for factor in factors if factor.is_number]
    value = math.prod(number.value for number in numbers)
    if len(numbers) < 2 or not _MIN_COEFFICIENT < abs(value) < _MAX_COEFFICIENT:
        return make_operation(MUL, factors)
    return make_product(make_derived_number(value, *numbers), *exclude_terms(factors, *numbers))


def _find_trivial_constants(term: Term) -> list[int]:
    """Return the indices of the fitted constants that are 0 or ±1, or that are exponents and multiples of 1/2."""
    opcodes = term.opcodes
    values = memoryview(term.tape_bytes).cast("d")[2::_FIELD_COUNT].tolist()
    trivial_nodes = []
    for node, opcode in enumerate(opcodes):
        if opcode == CONSTANT:
            is_exponent = opcodes[node + 1 : node + 2] == [POW]
            if values[node] in _TRIVIAL_VALUES or (is_exponent and values[node] % 0.5 == 0):
                trivial_nodes.append(node)
    return trivial_nodes


def make_number(value: float, opcode: int = EXACT) -> Term:
    return Term(_NODE_STRUCT.pack(opcode, 1, value))


def make_derived_number(value: float, *sources: Term) -> Term:
    """Return `value` as a fitted constant if any of the numbers `sources` is fitted, and otherwise as exact."""
    is_fitted = any(source.op == CONSTANT for source in sources)
    return make_number(value, CONSTANT if is_fitted else EXACT)


def make_operation(opcode: int, operands: Iterable[Term], value: float = 0.0) -> Term:
    operand_bytes = b"".join([operand.tape_bytes for operand in operands])
    span = len(operand_bytes) // _NODE_STRUCT.size + 1
    return Term(operand_bytes + _NODE_STRUCT.pack(opcode, span, value))


def make_sum(*terms: Term) -> Term:
    if len(terms) > 1:
        return make_operation(ADD, terms)
    return terms[0] if terms else ZERO


def make_product(*factors: Term) -> Term:
    if len(factors) > 1:
        return make_operation(MUL, factors)
    return factors[0] if factors else ONE


def make_power(base: Term, exponent: float) -> Term:
    return base if exponent == 1 else make_operation(POWER, [base], exponent)


def distribute_factor(factor: Term, total: Term) -> Term:
    """Return the sum of the products of `factor` with each term of `total`."""
    return make_sum(*(make_product(factor, term) for term in total.terms))


def flatten_operands(opcode: int, operands: Iterable[Term]) -> list[Term]:
    """Replace each of `operands` whose root has this `opcode` by its own operands."""
    flattened = []
    for operand in operands:
        flattened += operand.args if operand.op == opcode else [operand]
    return flattened


def exclude_terms(terms: Sequence[Term], *excluded: Term) -> list[Term]:
    return [term for term in terms if term not in excluded]


ZERO = make_number(0.0)
ONE = make_number(1.0)
MINUS_ONE = make_number(-1.0)
