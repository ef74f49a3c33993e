"""The rewrite rules of the simplifier.

A rule takes a canonical term and yields equivalent candidates, and the simplifier accepts the first that is simpler.
A rule that holds only for one sign of an operand applies where the variable bounds prove that sign.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations
from typing import Protocol

import numpy as np

from symnagp.expression.term import (
    MINUS_ONE,
    ONE,
    Term,
    distribute_factor,
    exclude_terms,
    flatten_operands,
    make_derived_number,
    make_number,
    make_operation,
    make_power,
    make_product,
    make_sum,
)
from symnagp.tape import opcodes as op

_MAX_EXP_OFFSET = 30.0  # for exp(offset + u) -> exp(offset)*exp(u); a much larger offset would overflow one factor
_MAX_SQUARE_COUNT = 24  # squared terms whose pairs `factor_perfect_square` tries
_MAX_SQUARED_SUM_LENGTH = 3  # terms in a sum whose square `expand_factors` expands
_COEFFICIENT_DIGITS = 11  # fitted coefficients that agree to this many significant digits count as equal
_COEFFICIENT_TOLERANCE = 1e-11  # the same, as a relative tolerance
_RATIO_DIGITS = 13  # a ratio of coefficients is rounded to this many significant digits, so that 1 is exactly 1
_ODD_FUNCTIONS = (op.SIN, op.TAN, op.TANH, op.ASIN, op.ATAN, op.CBRT)
_COFUNCTIONS = {op.SIN: op.COS, op.COS: op.SIN}


class RewriteContext(Protocol):
    """The part of the simplifier that rules use."""

    variable_bounds: np.ndarray  # the training range of each variable

    def simplify_term(self, term: Term) -> Term: ...


RewriteRule = Callable[[Term, RewriteContext], Iterator[Term]]


def _multiply_powers(exponents: dict[Term, float]) -> Term:
    return make_product(*(make_power(base, exponent) for base, exponent in exponents.items()))


def _split_power(term: Term) -> tuple[Term, Term]:
    """Return the base and the exponent of `term`, whether the exponent is exact (POWER) or an operand (POW)."""
    if term.op == op.POW:
        return term.args[0], term.args[1]
    base, exponent = term.base_and_exponent
    return base, make_number(exponent)


def _distribute_negation(term: Term) -> Term:
    return distribute_factor(MINUS_ONE, term)


def _is_positive(term: Term, context: RewriteContext) -> bool:
    lower, _ = term.compute_bounds(context.variable_bounds)
    return lower > 0


# Rules for sums


def collect_terms(total: Term, context: RewriteContext) -> Iterator[Term]:
    """a*x*y - a*x**2 -> a*x*(y - x)"""
    terms_by_factor: dict[Hashable, list[Term]] = defaultdict(list)
    for term in total.args:
        for base, exponent in term.exponents.items():
            terms_by_factor[base, exponent > 0].append(term)
        if abs(term.coefficient.value) != 1:
            terms_by_factor[_format_magnitude(term.coefficient)].append(term)
    groups = dict.fromkeys(tuple(group) for group in terms_by_factor.values() if len(group) > 1)
    for group in sorted(groups, key=len, reverse=True):
        yield make_sum(*exclude_terms(total.args, *group), _extract_common_factors(group, context))


def _format_magnitude(coefficient: Term) -> str:
    """Return a key that is equal for coefficients that differ only in sign or by the rounding error of a fit."""
    return f"{abs(coefficient.value):.{_COEFFICIENT_DIGITS}g}"


def _extract_common_factors(terms: Sequence[Term], context: RewriteContext) -> Term:
    """Return the sum of `terms` as a product of their common factors and a simplified sum."""
    common_exponents = _find_common_exponents(terms)
    common_factors = [_multiply_powers(common_exponents)]
    coefficients = [term.coefficient for term in terms]
    if len(set(map(_format_magnitude, coefficients))) == 1:
        signs = [math.copysign(1.0, coefficient.value) for coefficient in coefficients]
        majority_sign = 1.0 if sum(signs) >= 0 else -1.0
        common_factors.append(make_number(majority_sign * abs(coefficients[0].value), coefficients[0].op))
        coefficients = [make_number(majority_sign * sign) for sign in signs]
    quotients = []
    for term, coefficient in zip(terms, coefficients, strict=True):
        exponents = {base: exponent - common_exponents.get(base, 0) for base, exponent in term.exponents.items()}
        quotients.append(make_product(coefficient, _multiply_powers(exponents)))
    return make_product(*common_factors, context.simplify_term(make_sum(*quotients).to_canonical_form()))


def _find_common_exponents(terms: Sequence[Term]) -> dict[Term, float]:
    """For each base whose exponent has the same sign in all `terms`, return the exponent of least magnitude."""
    common_exponents = {}
    for base, exponent in terms[0].exponents.items():
        if all(term.exponents.get(base, 0) * exponent > 0 for term in terms):
            common_exponents[base] = min((term.exponents[base] for term in terms), key=abs)
    return common_exponents


def expand_factors(total: Term, context: RewriteContext) -> Iterator[Term]:
    """c + a*(x + b) -> c' + a*x, and likewise for any factor that `_convert_to_sum` accepts."""
    expansions = {}
    for term in total.terms:
        for factor in term.factors:
            inner_sum = _convert_to_sum(factor, context)
            if inner_sum is not None and inner_sum is not term:
                expansions[term] = distribute_factor(make_product(*exclude_terms(term.factors, factor)), inner_sum)
                yield make_sum(*exclude_terms(total.terms, term), expansions[term])
    if len(expansions) > 1:
        yield make_sum(*(expansions.get(term, term) for term in total.terms))


def _convert_to_sum(factor: Term, context: RewriteContext) -> Term | None:
    """Return `factor` as a sum if it is one, or is a squared sum, a squared sin or cos, or a logarithm of a product."""
    base, exponent = factor.base_and_exponent
    if base.op == op.ADD and exponent == 1:
        return base
    if base.op == op.ADD and exponent == 2 and len(base.args) <= _MAX_SQUARED_SUM_LENGTH:
        return make_sum(*(distribute_factor(term, base) for term in base.args))
    if base.op in _COFUNCTIONS and exponent == 2:
        cofunction = make_operation(_COFUNCTIONS[base.op], base.args)
        return make_sum(ONE, make_product(MINUS_ONE, make_power(cofunction, 2)))
    if factor.op == op.LOG and factor.args[0].op in (op.MUL, op.POWER):
        return _expand_logarithm(factor.args[0], context)
    return None


def _expand_logarithm(operand: Term, context: RewriteContext) -> Term | None:
    """log(a*x**n) -> log(a) + n*log(x), and log(a*x*y) -> log(a) + log(x*y). None unless all factors are positive."""
    coefficient, exponents = operand.coefficient, operand.exponents
    if not (coefficient.value > 0 and all(_is_positive(base, context) for base in exponents)):
        return None
    if len(exponents) != 1:
        exponents = {_multiply_powers(exponents): 1.0}
    powers = [(coefficient, 1.0), *exponents.items()]
    return make_sum(*(make_product(make_number(exponent), make_operation(op.LOG, [base])) for base, exponent in powers))


def factor_perfect_square(total: Term, context: RewriteContext) -> Iterator[Term]:
    """a*x**2 - 2*a*x*y + a*y**2 -> a*(x - y)**2"""
    if len(total.args) < 3:
        return
    terms_by_exponents = {frozenset(term.exponents.items()): term for term in total.args}
    squares = [term for term in total.args[::-1] if all(exponent % 2 == 0 for exponent in term.exponents.values())]
    for left, right in combinations(squares[:_MAX_SQUARE_COUNT], 2):
        left_root = {base: exponent / 2 for base, exponent in left.exponents.items()}
        right_root = {base: exponent / 2 for base, exponent in right.exponents.items()}
        cross_exponents = {base: left_root.get(base, 0) + right_root.get(base, 0) for base in left_root | right_root}
        cross_key = frozenset((base, exponent) for base, exponent in cross_exponents.items() if exponent)
        cross_term = terms_by_exponents.get(cross_key)
        if cross_term is None:
            continue
        # scale*(x + ratio*y)**2 = scale*x**2 + 2*scale*ratio*x*y + scale*ratio**2*y**2
        scale = left.coefficient
        ratio = float(f"{cross_term.coefficient.value / (2 * scale.value):.{_RATIO_DIGITS}g}")
        if math.isclose(scale.value * ratio * ratio, right.coefficient.value, rel_tol=_COEFFICIENT_TOLERANCE):
            ratio_term = make_derived_number(ratio, scale, cross_term.coefficient)
            binomial = make_sum(_multiply_powers(left_root), make_product(ratio_term, _multiply_powers(right_root)))
            other_terms = exclude_terms(total.args, left, cross_term, right)
            yield make_sum(*other_terms, make_product(scale, make_power(binomial, 2)))


def combine_logarithms(total: Term, context: RewriteContext) -> Iterator[Term]:
    """log(x) - log(y) -> log(x/y)"""
    powers = {}
    for term in total.args:
        if term.coefficient.op == op.EXACT and len(term.exponents) == 1:
            [(factor, exponent)] = term.exponents.items()
            if factor.op == op.LOG and exponent == 1:
                powers[term] = make_power(factor.args[0], term.coefficient.value)
    if len(powers) > 1:
        yield make_sum(*exclude_terms(total.args, *powers), make_operation(op.LOG, [make_product(*powers.values())]))


# Rules for products


def merge_factor(product: Term, context: RewriteContext) -> Iterator[Term]:
    """Move a factor into a sum or a root: x*(1 + y/x) -> x + y, and sqrt(c**2*u)/c -> sqrt(u)."""
    for destination in product.args:
        base, exponent = destination.base_and_exponent
        is_sum_or_root = base.op == op.ADD or exponent % 1 != 0
        if not is_sum_or_root or (1 / exponent) % 1 != 0:
            continue
        for factor in exclude_terms(product.args, destination):
            if not _can_merge(factor, base, exponent):
                continue
            if abs(exponent) != 1 and not _is_positive(factor, context):
                continue
            new_base = distribute_factor(make_power(factor, 1 / exponent), base).to_canonical_form()
            if base.op == op.ADD and _count_fractions(new_base) > _count_fractions(base):
                continue  # a nested fraction such as 1/(1/x + y) is shorter, but harder to read
            other_factors = exclude_terms(product.args, destination, factor)
            yield make_product(*other_factors, make_power(context.simplify_term(new_base), exponent))


def _can_merge(factor: Term, base: Term, exponent: float) -> bool:
    """Return whether moving `factor` into base**exponent could cancel or merge anything."""
    if factor.op == op.CONSTANT:
        return False
    if factor.op == op.EXACT:
        if abs(exponent) != 1:
            return op.VARIABLE not in base.opcodes
        return factor == MINUS_ONE or all(abs(term.coefficient.value) != 1 for term in base.terms)
    factor_base, factor_exponent = factor.base_and_exponent
    both_are_roots = exponent % 1 != 0 and factor_exponent % 1 != 0
    return both_are_roots or any(factor_base in term.exponents for term in base.terms)


def _count_fractions(total: Term) -> int:
    """Return the number of terms of `total` that have a denominator."""
    return sum(any(exponent < 0 for exponent in term.exponents.values()) for term in total.terms)


def extract_coefficient(product: Term, context: RewriteContext) -> Iterator[Term]:
    """Move a number from a factor into the coefficient: a*exp(b + x) -> a'*exp(x), a/(b*x + c) -> a'/(x + c')."""
    coefficient, *factors = product.args
    if not coefficient.is_number:
        return
    for factor in factors:
        base, exponent = factor.base_and_exponent
        for scale, remainder in _iter_factorizations(base, coefficient):
            if scale.value > 0 or exponent % 1 == 0:
                other_factors = exclude_terms(product.args, factor)
                yield make_product(*other_factors, make_power(scale, exponent), make_power(remainder, exponent))


def _iter_factorizations(term: Term, coefficient: Term) -> Iterator[tuple[Term, Term]]:
    """Yield pairs (number, remainder) whose product is `term`. If `coefficient` is exact, the number is only -1."""
    if term.op in _ODD_FUNCTIONS and term.args[0].coefficient.value < 0:
        yield MINUS_ONE, make_operation(term.op, [_distribute_negation(term.args[0])])
    if term.op == op.ADD and (coefficient.value < 0 or all(addend.coefficient.value < 0 for addend in term.args)):
        yield MINUS_ONE, _distribute_negation(term)
    if coefficient.op != op.EXACT and term.op in _FACTORIZERS:
        yield from _FACTORIZERS[term.op](term)


def _factorize_product(product: Term) -> Iterator[tuple[Term, Term]]:
    """-a*x -> (a, -x)"""
    number, *other_factors = product.args
    if number.is_number:
        sign = make_number(math.copysign(1, number.value))
        yield make_number(abs(number.value), op.CONSTANT), make_product(sign, *other_factors)


def _factorize_sum(total: Term) -> Iterator[tuple[Term, Term]]:
    """a*x + b*y -> (b, a'*x + y) or (-b, -a'*x - y), if all coefficients are fitted."""
    if not all(term.coefficient.op == op.CONSTANT for term in total.args):
        return
    *other_terms, last_term = total.args
    scale = last_term.coefficient.value
    for sign in (1.0, -1.0):
        unit_term = make_product(make_number(sign), _multiply_powers(last_term.exponents))
        rescaled_terms = distribute_factor(make_number(sign / scale, op.CONSTANT), make_sum(*other_terms))
        yield make_number(sign * scale, op.CONSTANT), make_sum(rescaled_terms, unit_term)


def _factorize_exponential(exponential: Term) -> Iterator[tuple[Term, Term]]:
    """exp(b + x) -> (exp(b), exp(x))"""
    exponent = exponential.args[0]
    if exponent.op != op.ADD:
        return
    offset, *other_terms = exponent.args
    if offset.is_number and abs(offset.value) <= _MAX_EXP_OFFSET:
        yield make_number(math.exp(offset.value), op.CONSTANT), make_operation(op.EXP, [make_sum(*other_terms)])


def _factorize_multiplicative_function(term: Term) -> Iterator[tuple[Term, Term]]:
    """(a*x)**b -> (a**b, x**b), and abs(a*x) -> (abs(a), abs(x)), if a is fitted."""
    product, *other_operands = term.args
    if product.op != op.MUL or product.args[0].op != op.CONSTANT:
        return
    scale, *other_factors = product.args
    if term.op == op.ABS or (scale.value > 0 and term.args[1].is_number):
        number = make_operation(term.op, [scale, *other_operands]).to_canonical_form()
        yield number, make_operation(term.op, [make_product(*other_factors), *other_operands])


_FACTORIZERS: dict[int, Callable[[Term], Iterator[tuple[Term, Term]]]] = {
    op.MUL: _factorize_product,
    op.ADD: _factorize_sum,
    op.EXP: _factorize_exponential,
    op.POW: _factorize_multiplicative_function,
    op.ABS: _factorize_multiplicative_function,
}


def combine_exponentials(product: Term, context: RewriteContext) -> Iterator[Term]:
    """exp(u)*exp(v) -> exp(u + v)"""
    exponentials = [factor for factor in product.args if factor.op == op.EXP]
    if len(exponentials) > 1:
        exponent = context.simplify_term(make_sum(*(factor.args[0] for factor in exponentials)).to_canonical_form())
        yield make_product(*exclude_terms(product.args, *exponentials), make_operation(op.EXP, [exponent]))


def combine_powers(product: Term, context: RewriteContext) -> Iterator[Term]:
    """x*x**a -> x**(a + 1)"""
    for power in product.args:
        if power.op != op.POW:
            continue
        base, exponent = power.args
        for factor in exclude_terms(product.args, power):
            factor_base, factor_exponent = _split_power(factor)
            if factor_base == base and _is_positive(base, context):
                combined = make_operation(op.POW, [base, make_sum(exponent, factor_exponent)])
                yield make_product(*exclude_terms(product.args, power, factor), combined)


# Rules for powers and functions


def distribute_exponent(power: Term, context: RewriteContext) -> Iterator[Term]:
    """sqrt(c**2*u) -> c*sqrt(u), and (x**2)**a -> x**(2*a)."""
    base, exponent = _split_power(power)
    has_integer_exponent = power.op == op.POWER and power.value % 1 == 0
    if has_integer_exponent or base.op not in (op.MUL, op.POWER, op.POW):
        return
    raised_factors = {}
    for factor in base.factors:
        if raised_factor := _merge_exponents(factor, exponent, context):
            raised_factors[factor] = raised_factor
    # Try to extract all of these factors at once, then each of them alone.
    for extracted in [list(raised_factors), *([factor] for factor in raised_factors)]:
        factors = [raised_factors[factor] for factor in extracted]
        if len(extracted) < len(base.factors):
            remaining_base = make_product(*exclude_terms(base.factors, *extracted))
            factors.append(make_operation(op.POW, [remaining_base, exponent]))
        yield make_product(*factors)


def _merge_exponents(factor: Term, outer_exponent: Term, context: RewriteContext) -> Term | None:
    """(x**a)**b -> |x|**(a*b), where `factor` is x**a. None unless x >= 0, or x <= 0 and a is even."""
    if factor.op not in (op.POWER, op.POW):
        return None
    base, exponent = _split_power(factor)
    lower, upper = base.compute_bounds(context.variable_bounds)
    if lower >= 0:
        magnitude = base
    elif upper <= 0 and factor.op == op.POWER and factor.value % 2 == 0:
        magnitude = _distribute_negation(base)
    else:
        return None
    return make_operation(op.POW, [magnitude, make_product(exponent, outer_exponent)])


def remove_sign(term: Term, context: RewriteContext) -> Iterator[Term]:
    """cos(-x) -> cos(x), and (-x - y)**2 -> (x + y)**2."""
    operand = term.args[0]
    is_even_function = term.op != op.POWER or term.value % 2 == 0
    if is_even_function and any(addend.coefficient == MINUS_ONE for addend in operand.terms):
        yield make_operation(term.op, [_distribute_negation(operand)], term.value)


def remove_abs(term: Term, context: RewriteContext) -> Iterator[Term]:
    """abs(x) -> x if x >= 0, or -x if x <= 0."""
    operand = term.args[0]
    lower, upper = operand.compute_bounds(context.variable_bounds)
    if lower >= 0:
        yield operand
    elif upper <= 0:
        yield _distribute_negation(operand)


def remove_dominated_operands(term: Term, context: RewriteContext) -> Iterator[Term]:
    """max(x, 0) -> x if x >= 0, and max(x, max(y, x)) -> max(x, y). Likewise for min."""
    sign = 1 if term.op == op.MAX else -1  # negating the bounds turns min into max
    lower_bounds, upper_bounds = {}, {}
    for operand in flatten_operands(term.op, term.args):
        bounds = operand.compute_bounds(context.variable_bounds)
        lower_bounds[operand], upper_bounds[operand] = sorted(sign * bound for bound in bounds)
    dominant = max(lower_bounds, key=lambda operand: lower_bounds[operand])
    operands = [
        operand for operand, upper in upper_bounds.items() if operand is dominant or upper > lower_bounds[dominant]
    ]
    yield make_operation(term.op, operands) if len(operands) > 1 else dominant


def cancel_logarithms(exponential: Term, context: RewriteContext) -> Iterator[Term]:
    """exp(a*log(x) + u) -> x**a*exp(u)"""
    terms = exponential.args[0].terms
    powers = {}
    for term in terms:
        *leading_factors, last_factor = term.factors
        if last_factor.op == op.LOG and all(factor.is_number for factor in leading_factors):
            powers[term] = make_operation(op.POW, [last_factor.args[0], term.coefficient])
    if powers:
        yield make_product(*powers.values(), make_operation(op.EXP, [make_sum(*exclude_terms(terms, *powers))]))


# The rules for each root opcode, in the order in which they are tried.
RULES: dict[int, tuple[RewriteRule, ...]] = {
    op.ADD: (factor_perfect_square, collect_terms, expand_factors, combine_logarithms),
    op.MUL: (extract_coefficient, merge_factor, combine_exponentials, combine_powers, expand_factors),
    op.POWER: (distribute_exponent, remove_sign),
    op.POW: (distribute_exponent,),
    op.EXP: (cancel_logarithms,),
    op.COS: (remove_sign,),
    op.ABS: (remove_abs, remove_sign),
    op.MIN: (remove_dominated_operands,),
    op.MAX: (remove_dominated_operands,),
}
FACTORING_RULES = (factor_perfect_square, collect_terms)
# These move numbers into or out of a sum, which can lose significant digits.
ILL_CONDITIONED_RULES = (expand_factors, merge_factor, extract_coefficient)
