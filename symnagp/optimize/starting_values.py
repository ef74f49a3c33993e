"""Random starting values for a formula's parameters at the scale of the data, by semantic backpropagation.

A formula's structure constrains its parameters: the terms of a sum have similar magnitudes, and the argument of exp or
sin is near 1. Each start picks a row, takes its target as the root's desired output, and inverts the operators down the
tree until it reaches a parameter. All starts are drawn together, as arrays.
"""

from enum import IntEnum

import numpy as np

from symnagp.data.batch import Batch
from symnagp.expression.term import Term, make_product, make_sum
from symnagp.optimize.parametric import ParametricExpression
from symnagp.tape import opcodes as op
from symnagp.tape.accessors import list_variable_references
from symnagp.tape.evaluation import evaluate_columns

_PERIODIC_OPCODES = (op.SIN, op.COS, op.TAN)
_POWER_OPCODES = (op.POWER, op.ABS, op.CBRT)


class _Adjustability(IntEnum):
    """How freely the unassigned parameters of a subtree can set its output."""

    FIXED = 0
    SHAPE_ONLY = 1
    SCALABLE = 2
    FREE = 3  # a parameter alone, or a power of one


def draw_starts(expression: ParametricExpression, batch: Batch, count: int, rng: np.random.Generator) -> np.ndarray:
    """An array of shape (count, parameters). Some of its values are not finite."""
    sampler = _StartSampler(expression, batch, count, rng)
    with np.errstate(all="ignore"):
        sampler.backpropagate_target(Term.from_tape(expression.tape), batch.target[sampler.row_indices[0]])
    return sampler.variables[expression.feature_count :, 0].T


class _StartSampler:
    def __init__(self, expression: ParametricExpression, batch: Batch, count: int, rng: np.random.Generator) -> None:
        self.count, self.rng = count, rng
        # Each start has a second row, which shows how much a term varies.
        self.row_indices = rng.integers(len(batch.target), size=(2, count))
        self.variables = np.ones((expression.feature_count + len(expression.names), 2, count))
        self.variables[: expression.feature_count] = batch.columns[:, self.row_indices]
        self.unassigned = set(range(expression.feature_count, len(self.variables)))

    def backpropagate_target(self, term: Term, desired_output: np.ndarray) -> None:
        """Assign the unassigned parameters of `term`, so that it gives `desired_output` if possible."""
        if not self._find_unassigned(term):
            return
        if term.op == op.VARIABLE:
            self.variables[int(term.value)] = desired_output
            self.unassigned.remove(int(term.value))
        elif term.op == op.MUL:
            self._invert_product(term.args, desired_output)
        elif term.op == op.ADD:
            self._invert_sum(term.args, desired_output, balance_sign=-1.0)
        elif term.op in (op.MIN, op.MAX):
            self._invert_sum(term.args, desired_output, balance_sign=1.0)
        elif term.op in _POWER_OPCODES:
            self._invert_fixed_power(term, desired_output)
        elif term.op == op.POW:
            self._invert_pow(term.args[0], term.args[1], desired_output)
        elif term.op == op.EXP:
            self.backpropagate_target(term.args[0], self._draw_logarithm(desired_output))
        elif term.op in _PERIODIC_OPCODES:
            self._assign_angle(term.args[0])
        else:
            for operand in term.args:
                magnitudes = self._draw_magnitudes(-1.5, 1.5)
                self.backpropagate_target(operand, magnitudes if term.op == op.LOG else magnitudes * self._draw_signs())

    def _invert_product(self, factors: list[Term], desired_output: np.ndarray) -> None:
        """The most adjustable factor is assigned last, and compensates for the others."""
        *others, last = sorted(factors, key=self._rank_adjustability)
        for factor in others:
            self.backpropagate_target(factor, self._draw_magnitudes(-0.7, 0.7))
        self.backpropagate_target(last, desired_output / self._evaluate_term(make_product(*others))[0])

    def _invert_sum(self, terms: list[Term], desired_output: np.ndarray, balance_sign: float) -> None:
        """Each term takes the magnitude of the sum before it, balances that sum near the data, or completes it.

        Operands balance when they cancel in a sum (`balance_sign` is -1), and when they cross in a min or max (1).
        """
        first, *others = sorted(terms, key=self._rank_adjustability)
        rescaled = self._draw_signs() * desired_output * self._draw_magnitudes(-1, 1)
        self.backpropagate_target(first, self._choose_randomly(desired_output, rescaled))
        for index, term in enumerate(others):
            if not self._find_unassigned(term):
                continue
            partial_sum, second_row_sum = self._evaluate_term(make_sum(first, *others[:index]))
            similar = self._draw_signs() * partial_sum * self._draw_magnitudes(-2, 2)
            jitter = (partial_sum - second_row_sum) * self._draw_signs() * self._draw_magnitudes(-2, 1)
            balancing = balance_sign * (second_row_sum + jitter)
            remainder = desired_output - partial_sum
            self.backpropagate_target(term, self._choose_randomly(similar, similar, balancing, balancing, remainder))

    def _invert_fixed_power(self, term: Term, desired_output: np.ndarray) -> None:
        exponent = {op.ABS: 1.0, op.CBRT: 1 / 3}.get(term.op, term.value)
        keeps_sign = exponent % 2 == 1 or term.op == op.CBRT
        sign = np.sign(desired_output) if keeps_sign else 1.0
        self.backpropagate_target(term.args[0], sign * np.abs(desired_output) ** (1 / exponent))

    def _invert_pow(self, base: Term, exponent: Term, desired_output: np.ndarray) -> None:
        if base.is_number:
            self.backpropagate_target(exponent, self._draw_logarithm(desired_output) / np.log(base.value))
            return
        self.backpropagate_target(exponent, self._draw_signs() * self._draw_magnitudes(-0.7, 0.8))
        root = np.abs(desired_output) ** (1 / self._evaluate_term(exponent)[0])
        self.backpropagate_target(base, self._choose_randomly(root, self._draw_magnitudes(-1, 1)))

    def _assign_angle(self, angle: Term) -> None:
        """An angle of up to about 50 periods. Frequencies and phases are positive without loss of generality."""
        parameters = list(self._find_unassigned(angle))
        for term in angle.terms:
            is_phase = term.span == 1
            radians = self.rng.uniform(0, 2 * np.pi, self.count) if is_phase else self._draw_magnitudes(-0.5, 2.5)
            self.backpropagate_target(term, radians)
        self.variables[parameters] = np.abs(self.variables[parameters])

    def _find_unassigned(self, term: Term) -> set[int]:
        return self.unassigned.intersection(list_variable_references(term.tape).tolist())

    def _rank_adjustability(self, term: Term) -> _Adjustability:
        if not self._find_unassigned(term):
            return _Adjustability.FIXED
        if term.op == op.VARIABLE:
            return _Adjustability.FREE
        ranks = [self._rank_adjustability(operand) for operand in term.args]
        if term.op == op.MUL:
            is_multiple = all(factor.is_number for factor in term.args[:-1])
            return min(max(ranks), _Adjustability.FREE if is_multiple else _Adjustability.SCALABLE)
        if term.op == op.ADD:
            return max(_Adjustability.SHAPE_ONLY, min(*ranks, _Adjustability.SCALABLE))
        return ranks[0] if term.op in _POWER_OPCODES else _Adjustability.SHAPE_ONLY

    def _evaluate_term(self, term: Term) -> np.ndarray:
        """The value on both rows of each start, with shape (2, count)."""
        return evaluate_columns(term.tape, self.variables.reshape(len(self.variables), -1)).reshape(2, -1)

    def _draw_logarithm(self, desired_output: np.ndarray) -> np.ndarray:
        """An argument for exp: the logarithm of `desired_output`, or a moderate number."""
        moderate = self._draw_signs() * self._draw_magnitudes(-1, 1.7)
        return self._choose_randomly(np.log(np.abs(desired_output)), moderate)

    def _draw_signs(self) -> np.ndarray:
        return self.rng.choice([-1.0, 1.0], self.count)

    def _draw_magnitudes(self, min_log10: float, max_log10: float) -> np.ndarray:
        return 10 ** self.rng.uniform(min_log10, max_log10, self.count)

    def _choose_randomly(self, *options: np.ndarray) -> np.ndarray:
        """For each start, its element of one of the `options`."""
        return np.choose(self.rng.integers(len(options), size=self.count), options)
