"""The models of a default search: the best one at once, and the Pareto front and alternatives on first use."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symnagp.model.front import Front, LazySequence
from symnagp.model.model import Model
from symnagp.model.simplification import simplify_fitted_tape
from symnagp.optimize.objective import Objective
from symnagp.search.engine import SearchResult
from symnagp.search.model_selection import Candidate
from symnagp.search.population import Individual
from symnagp.search.problem import PreviousFormula
from symnagp.search.snapshot import Snapshot
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, MUL, PI

DECISIVE_LENGTH_DIFFERENCE = 3.0  # in nats, which are odds of 20 to 1
MAX_ALTERNATIVES = 5


class FrontEntry(NamedTuple):
    model: Model
    loss: float  # comparable only among the entries of one objective
    description_length: float
    is_within_tolerance: bool
    individual: Individual

    @classmethod
    def from_candidate(cls, candidate: Candidate, objective: Objective) -> FrontEntry:
        tape = simplify_fitted_tape(candidate.fit.tape, objective)
        model = Model.from_tape(tape, objective, candidate.is_proved_finite)
        assert model.metrics is not None
        # The front must be monotonic in the RMSE that users see, down to its last bit.
        loss = model.metrics.rmse if objective.minimizes_rmse else candidate.fit.loss
        return cls(model, loss, candidate.description_length, candidate.is_within_tolerance, candidate.individual)

    def to_previous_formula(self) -> PreviousFormula:
        return PreviousFormula(self.model.tape, self.individual)


class SearchModels:
    def __init__(self, best: FrontEntry, others: Sequence[FrontEntry]) -> None:
        """`others` may be a LazySequence, which is not read until `front` or `alternatives` is."""
        self.best = best
        self.others = others
        self.front = Front(lambda: [entry.model for entry in self.list_front_entries()])
        self.alternatives = Front(self._list_alternatives)

    @classmethod
    def from_result(cls, result: SearchResult, objective: Objective) -> SearchModels:
        def convert_candidates(candidates: Iterable[Candidate]) -> list[FrontEntry]:
            return [FrontEntry.from_candidate(candidate, objective) for candidate in candidates]

        best = FrontEntry.from_candidate(result.best, objective)
        if not result.carried_over:
            return cls(best, LazySequence(lambda: convert_candidates(result.generate_other_candidates())))
        # After a warm start, the previous formulas compete unchanged, so that the front never gets worse.
        previous = convert_candidates(result.carried_over)
        others = [best, *convert_candidates(result.generate_other_candidates()), *previous]
        if solutions := [entry for entry in [best, *previous] if entry.is_within_tolerance]:
            return cls(_find_pareto_front(solutions)[0], others)
        no_larger = [entry for entry in previous if entry.model.size <= best.model.size]
        return cls(_find_pareto_front([best, *no_larger])[-1], others)

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> SearchModels:
        entries = [FrontEntry.from_candidate(candidate, snapshot.objective) for candidate in snapshot.candidates]
        front = _find_pareto_front(entries)
        return cls(min(front, key=lambda entry: entry.description_length), front)

    def list_front_entries(self) -> list[FrontEntry]:
        """The Pareto front through `best`. An entry that dominates `best` has lost to it on description length."""
        size, loss = self.best.model.size, self.best.loss
        eligible = [entry for entry in self.others if entry.model.size > size or entry.loss > loss]
        return _find_pareto_front([self.best, *eligible])

    def list_refittable_entries(self) -> list[FrontEntry]:
        """The entries that `front` and `alternatives` draw on. The rest do not justify a pass over new rows."""
        entries = [*self.list_front_entries(), *self._list_near_best()]
        return list({id(entry): entry for entry in entries}.values())

    def _list_near_best(self) -> list[FrontEntry]:
        max_length = self.best.description_length + DECISIVE_LENGTH_DIFFERENCE
        entries = [entry for entry in self.others if entry.description_length < max_length]
        return sorted(entries, key=lambda entry: entry.description_length)

    def _list_alternatives(self) -> list[Model]:
        distinct = {_list_primitives(self.best.model): self.best.model}
        for entry in self._list_near_best():
            distinct.setdefault(_list_primitives(entry.model), entry.model)
        _, *alternatives = distinct.values()
        return sorted(alternatives[:MAX_ALTERNATIVES], key=lambda model: model.size)


def _list_primitives(model: Model) -> tuple:
    """The sorted variables and functions, which are equal for formulas that differ only in numbers or grouping."""
    ignored = (CONSTANT, EXACT, PI, ADD, MUL)
    return tuple(sorted((opcode, value) for opcode, _, value in model.tape.tolist() if opcode not in ignored))


def _find_pareto_front(entries: Iterable[FrontEntry]) -> list[FrontEntry]:
    front: list[FrontEntry] = []
    for entry in sorted(entries, key=lambda entry: (entry.model.size, entry.loss)):
        if not front or entry.loss < front[-1].loss:
            front.append(entry)
    return front
