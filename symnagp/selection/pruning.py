"""Backward elimination: remove the parts of a formula that the data does not support, snap constants, and refit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from symnagp.data.batch import Batch, compute_residuals
from symnagp.numerics.linalg import dot
from symnagp.optimize.covariance import compute_variances
from symnagp.optimize.levenberg_marquardt import Fit, fit_tape, measure_tape
from symnagp.optimize.linearization import NO_TIES, find_parameters
from symnagp.optimize.standard_errors import compute_critical_value
from symnagp.selection.constraints import ShapeConstraints
from symnagp.selection.description_length import DescriptionLength
from symnagp.selection.significance import list_pruning_candidates, prune_node
from symnagp.selection.snapping import snap_constant
from symnagp.tape.accessors import get_node_values
from symnagp.tape.layout import Tape, replace_subtree
from symnagp.tape.standard_form import remove_redundant_scales

_MAX_PRUNING_CANDIDATES = 8
_CONVERGED_CHI2_CHANGE = 0.02  # so that each constant is within a small fraction of its standard error
_SCREENING_MARGIN = 2  # how many times its first-order estimate the length saved by pruning may be
_SNAPPING_MARGIN = 1.1  # how many times its first-order limit the loss increase from snapping may be


@dataclass(frozen=True)
class Pruner:
    batch: Batch
    description_length: DescriptionLength
    constraints: ShapeConstraints

    def refit(self, tape: Tape, max_steps: int = 20) -> Fit:
        """Optimize the constants of a copy of `tape`, but only as far as that does not make it less safe."""
        tolerance = _CONVERGED_CHI2_CHANGE / self.description_length.row_count
        fit = fit_tape(tape.copy(), self.batch, max_steps, tolerance)
        if self.constraints.is_less_safe(fit.tape, tape):
            return self.refit(tape, max_steps=0) if max_steps else measure_tape(tape, self.batch)
        # The optimizer infers its last loss from the Gram matrix, which is inaccurate when terms nearly cancel.
        with np.errstate(all="ignore"):
            residuals = compute_residuals(fit.tape, self.batch)
        return fit._replace(loss=dot(residuals, residuals))

    def prune_fit(self, fit: Fit) -> Fit:
        """Apply the first acceptable simplification, until there is none."""
        while True:
            simplifications = chain(self._generate_pruned(fit), self._generate_snapped(fit), self._generate_forced(fit))
            simpler = next(simplifications, None)
            if simpler is None:
                return fit
            fit = simpler

    def _generate_pruned(self, fit: Fit) -> Iterator[Fit]:
        """The fits without one part that have a shorter description."""
        criterion = self.description_length
        total_length, nll = criterion.compute_total(fit.tape, fit.loss), criterion.compute_nll(fit.loss)
        mean_node_length = criterion.compute_formula_length(fit.tape) / len(fit.tape)
        for node, value, nodes_saved, loss_increase in _rank_pruning_candidates(fit):
            # Only a redundant constant is fixed at a nonzero value here. Snapping requires more evidence.
            is_removal = value == 0 or math.isnan(value) or loss_increase == 0
            max_nll_increase = _SCREENING_MARGIN * mean_node_length * (nodes_saved + 1)
            if is_removal and criterion.compute_nll(fit.loss + loss_increase) - nll < max_nll_increase:
                pruned = self._refit_edited(prune_node(fit.tape, node, value))
                is_shorter = criterion.compute_total(pruned.tape, pruned.loss) < total_length
                if is_shorter and not self.constraints.is_less_safe(pruned.tape, fit.tape):
                    yield pruned

    def _generate_snapped(self, fit: Fit) -> Iterator[Fit]:
        """The fits with one constant made exact within its confidence interval, the least coincidental first."""
        criterion = self.description_length
        degrees_of_freedom = criterion.row_count - fit.constant_count
        if degrees_of_freedom < 1:
            return
        noise_loss = max(fit.loss, criterion.noise_floor, criterion.expected_loss)
        max_loss_increase = compute_critical_value(degrees_of_freedom) ** 2 * noise_loss / degrees_of_freedom
        max_loss = max(fit.loss + _SNAPPING_MARGIN * max_loss_increase, criterion.noise_floor)
        for node, number in _rank_snaps(fit, max_loss_increase):
            snapped = self._refit_edited(replace_subtree(fit.tape, node, number))
            is_acceptable = snapped.loss <= max_loss and snapped.size <= self.constraints.max_size
            if is_acceptable and not self.constraints.is_less_safe(snapped.tape, fit.tape):
                yield snapped

    def _generate_forced(self, fit: Fit) -> Iterator[Fit]:
        """For a formula above the size limit, the smaller fits, whatever their description length."""
        if fit.size <= self.constraints.max_size:
            return
        for node, value, _, _ in _rank_pruning_candidates(fit):
            pruned = self._refit_edited(prune_node(fit.tape, node, value))
            if pruned.size < fit.size and pruned.loss < math.inf:
                yield pruned

    def _refit_edited(self, tape: Tape) -> Fit:
        return self.refit(remove_redundant_scales(tape))


def _rank_pruning_candidates(fit: Fit) -> list[tuple[int, float, float, float]]:
    """The candidates with the least loss increase for each node saved."""

    def compute_cost(candidate: tuple) -> float:
        _, _, nodes_saved, loss_increase = candidate
        return loss_increase / nodes_saved

    return sorted(list_pruning_candidates(fit.tape, fit.gram).tolist(), key=compute_cost)[:_MAX_PRUNING_CANDIDATES]


def _rank_snaps(fit: Fit, max_loss_increase: float) -> list[tuple[int, Tape]]:
    """Each constant's node with the exact number that could replace it, by increasing probability of coincidence."""
    nodes = find_parameters(fit.tape, NO_TIES).nodes[:-1]
    values = get_node_values(fit.tape, nodes).tolist()
    half_widths = np.sqrt(compute_variances(fit.gram) * max_loss_increase).tolist()
    snaps = []
    for node, value, half_width in zip(nodes.tolist(), values, half_widths, strict=True):
        if snap := snap_constant(value, half_width):
            snaps.append((snap.coincidence_probability, node, snap.tape))
    return [(node, tape) for _, node, tape in sorted(snaps)]
