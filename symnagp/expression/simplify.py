"""Simplification of a formula that preserves its predictions and runs in bounded time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cmp_to_key

import numpy as np
import sympy

from symnagp.expression.conversion import to_expr, to_tape
from symnagp.expression.operators import build_operation
from symnagp.expression.rewrites import FACTORING_RULES, ILL_CONDITIONED_RULES, RULES, RewriteRule
from symnagp.expression.term import ONE, Term, make_operation, make_power, make_product
from symnagp.tape.accessors import has_finite_values
from symnagp.tape.complexity import MAX_DEPTH, compute_complexity, compute_depth_uncompiled
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import ADD, MUL, PROTECTED_DIV
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

_MAX_TAPE_LENGTH = 20_000  # a longer tape is not simplified
_NODE_BUDGET = 1_000_000  # the total size of the candidates that the rules may yield in one pass over a formula
_SYMPY_SORT_KEY = cmp_to_key(sympy.Basic.compare)


def simplify_tape(
    tape: Tape, symbols: Sequence[sympy.Symbol], variable_bounds: np.ndarray, is_equivalent: Callable[[Tape], bool]
) -> Tape:
    """Return a simplified form of `tape`.

    `variable_bounds` holds the training range of each variable, and `is_equivalent` returns whether a candidate has
    the same training predictions as `tape`. The result is no larger than `tape`, except that each protected division
    that becomes an ordinary one adds two SymPy nodes.
    """
    if len(tape) > _MAX_TAPE_LENGTH or compute_depth_uncompiled(tape) > MAX_DEPTH:
        return tape
    baseline = _remove_protection(Term.from_tape(tape), variable_bounds)
    with np.errstate(all="ignore"):
        for candidate in _iter_simplifications(baseline, variable_bounds):
            if candidate.node_count > min(baseline.node_count, compute_complexity(tape)):
                candidate = _group_by_exponent(candidate)
            if candidate.node_count <= baseline.node_count and has_finite_values(candidate.tape):
                simplified = to_tape(_build_sorted_expr(candidate, symbols), symbols)
                if is_equivalent(simplified):
                    return simplified
    return baseline.tape


def flatten_tape(tape: Tape, symbols: Sequence[sympy.Symbol]) -> Tape:
    """Return `tape` with its numbers and signs merged and its operands sorted, but with no rewrite rule applied."""
    return to_tape(_build_sorted_expr(Term.from_tape(tape).flatten_operands(), symbols), symbols)


def _iter_simplifications(term: Term, variable_bounds: np.ndarray) -> Iterator[Term]:
    """Yield simplified forms of `term`, from the most aggressive to the most numerically conservative."""
    canonical = term.to_canonical_form()
    yield _Simplifier(variable_bounds).simplify_term(canonical)
    yield _Simplifier(variable_bounds, disabled_rules=ILL_CONDITIONED_RULES).simplify_term(canonical)
    yield canonical


class _Simplifier:
    """One greedy, memoized pass of the rewrite rules over a formula."""

    def __init__(self, variable_bounds: np.ndarray, disabled_rules: Collection[RewriteRule] = ()) -> None:
        self.variable_bounds = variable_bounds
        self._disabled_rules = disabled_rules
        self._remaining_budget = _NODE_BUDGET
        self._cache: dict[Term, Term] = {}

    def simplify_term(self, term: Term) -> Term:
        """Return the simplest form of the canonical `term` that bottom-up rewriting reaches."""
        if term.span == 1:
            return term
        if term not in self._cache:
            self._cache[term] = term  # ends the recursion if a candidate contains `term` itself
            simplified = self._rewrite_to_fixed_point(term)
            self._cache[term] = self._cache[simplified] = simplified
        return self._cache[term]

    def _rewrite_to_fixed_point(self, term: Term) -> Term:
        # Factor a sum first, because simplifying its terms may change their common factors in different ways.
        while term.op == ADD and (simpler := self._find_simpler_form(term, FACTORING_RULES)):
            term = simpler
        term = self._simplify_operands(term)
        while simpler := self._find_simpler_form(term, RULES.get(term.op, ())):
            term = self._simplify_operands(simpler)
        return term

    def _simplify_operands(self, term: Term) -> Term:
        operands = [self.simplify_term(operand) for operand in term.args]
        if term.op == PROTECTED_DIV:
            return _make_division(operands[0], operands[1], self.variable_bounds).to_canonical_form()
        if operands == term.args:
            return term
        return make_operation(term.op, operands, term.value).to_canonical_form()

    def _find_simpler_form(self, term: Term, rules: Sequence[RewriteRule]) -> Term | None:
        """Return the first candidate from `rules` that is simpler than `term`, or None if the budget allows none."""
        for rule in rules:
            if self._remaining_budget < 0 or rule in self._disabled_rules:
                continue
            for candidate in rule(term, self):
                self._remaining_budget -= candidate.span
                candidate = candidate.to_canonical_form()
                if candidate.is_simpler_than(term):
                    return candidate
                if self._remaining_budget < 0:
                    break
        return None


def _remove_protection(term: Term, variable_bounds: np.ndarray) -> Term:
    """Replace each protected division in `term` that `_make_division` can resolve, and change nothing else."""
    if PROTECTED_DIV not in term.opcodes:
        return term
    operands = [_remove_protection(operand, variable_bounds) for operand in term.args]
    if term.op == PROTECTED_DIV:
        return _make_division(operands[0], operands[1], variable_bounds)
    return make_operation(term.op, operands, term.value)


def _make_division(numerator: Term, denominator: Term, variable_bounds: np.ndarray) -> Term:
    """Return a protected division, reduced to 1 or to an ordinary division if `variable_bounds` prove that valid."""
    lower, upper = denominator.compute_bounds(variable_bounds)
    is_always_near_zero = lower >= -PROTECTED_DIVISION_THRESHOLD and upper <= PROTECTED_DIVISION_THRESHOLD
    if numerator == denominator or is_always_near_zero:
        return ONE
    if lower > PROTECTED_DIVISION_THRESHOLD or upper < -PROTECTED_DIVISION_THRESHOLD:
        return make_product(numerator, make_power(denominator, -1))
    return make_operation(PROTECTED_DIV, [numerator, denominator])


def _group_by_exponent(term: Term) -> Term:
    """Group the factors that have the same integer exponent: x/a/b/c -> x/(a*b*c).

    SymPy's own form repeats the exponent on each factor, which takes more nodes.
    """
    if term.span == 1:
        return term
    operands = [_group_by_exponent(operand) for operand in term.args]
    if term.op != MUL:
        return make_operation(term.op, operands, term.value)
    ungrouped_factors = []
    bases_by_exponent = defaultdict(list)
    for factor in operands:
        base, exponent = factor.base_and_exponent
        if exponent == 1:
            ungrouped_factors.append(base)
        elif exponent % 1 == 0:
            bases_by_exponent[exponent].append(base)
        else:
            ungrouped_factors.append(factor)
    powers = [make_power(make_product(*bases), exponent) for exponent, bases in bases_by_exponent.items()]
    return make_product(*ungrouped_factors, *powers)


def _build_sorted_expr(term: Term, symbols: Sequence[sympy.Symbol]) -> sympy.Expr:
    """Convert `term` to a SymPy tree with the operands of its sums and products in SymPy's canonical order.

    The result then equals the expression that SymPy itself would build, and cancels against it.
    """
    if term.span == 1:
        return to_expr(term.tape, symbols)
    operands = [_build_sorted_expr(operand, symbols) for operand in term.args]
    if term.op in (ADD, MUL):
        operands.sort(key=_SYMPY_SORT_KEY)
    return build_operation(term.op, term.value, operands)
