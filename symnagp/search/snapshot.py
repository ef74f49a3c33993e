"""Periodic snapshots of a running search's front, from which checkpoints are written."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from symnagp.data.row_sample import RowSample
from symnagp.optimize.objective import Objective
from symnagp.search.budget import Clock
from symnagp.search.evolution import Evolution
from symnagp.search.model_selection import Candidate, ModelSelector
from symnagp.search.problem import PreviousFormula, SearchContext


class Snapshot(NamedTuple):
    candidates: list[Candidate]  # neither pruned nor refitted
    objective: Objective  # on which `candidates` are scored; of a tall table, a sample of the rows
    evaluation_count: int


SnapshotCallback = Callable[[Snapshot], None]


class SnapshotReporter:
    """Calls `callback` once in each checkpoint interval. It only reads the search, and so never changes its course."""

    def __init__(
        self,
        callback: SnapshotCallback | None,
        clock: Clock,
        objective: Objective,
        context: SearchContext,
        previous_front: Sequence[PreviousFormula],
    ) -> None:
        self._callback = callback
        self._clock = clock
        self._objective = objective
        self._context = context
        self._previous_front = previous_front
        self._config = context.config.checkpoint
        self._next_snapshot_time = self._config.interval

    def __call__(self, evolution: Evolution) -> None:
        if self._callback is None or self._clock() < self._next_snapshot_time:
            return
        front = evolution.hall_of_fame.list_front()
        formulas = [*self._previous_front, *(PreviousFormula(member.fit.tape, member) for member in front)]
        selector = ModelSelector(self._sample_objective, self._context, None, front[-1].fit)
        candidates = list(selector.score_formulas(formulas, refit=False))
        self._callback(Snapshot(candidates, self._sample_objective, evolution.evaluation_count))
        self._next_snapshot_time = self._clock() + self._config.interval

    @cached_property
    def _sample_objective(self) -> Objective:
        dataset = self._objective.dataset
        rows = RowSample(dataset, self._config.max_scored_rows).rows
        sample = replace(
            dataset,
            X=dataset.X[rows],
            y=dataset.y[rows],
            sample_weight=None if dataset.sample_weight is None else dataset.sample_weight[rows],
            sigma=None if dataset.sigma is None else dataset.sigma[rows],
        )
        # This presets the cached property: ranges, proofs and simplifications must hold for the whole table.
        vars(sample)["variable_bounds"] = dataset.variable_bounds
        return replace(self._objective, dataset=sample)
