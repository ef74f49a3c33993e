"""The problem that a search solves, and the sample of it that its islands share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sympy

from symnagp.data.batch import Batch, take_rows
from symnagp.optimize.objective import Objective
from symnagp.search.config import SearchConfig
from symnagp.search.population import Individual
from symnagp.search.primitives import PrimitiveSet
from symnagp.selection.constraints import ShapeConstraints
from symnagp.tape.layout import Tape

_VECTOR_ROWS = 16  # batches are padded to a multiple of this, so that vectorized loops have no scalar remainder
_SCALE_ESTIMATION_ROWS = 256


class PreviousFormula(NamedTuple):
    """A formula from an earlier search, with the individual that it was built from."""

    tape: Tape
    individual: Individual


@dataclass(frozen=True, eq=False)
class SearchProblem:
    objective: Objective
    primitives: PrimitiveSet
    constraints: ShapeConstraints
    tolerance: float | None = None  # the maximum error, in the loss's error scale, that makes a formula a solution
    guesses: Sequence[Tape] = ()  # with their constants already fitted
    previous_front: Sequence[PreviousFormula] = ()  # for a warm start
    saved_front: Sequence[Tape] = ()  # from a checkpoint, which holds no individuals


@dataclass(frozen=True, eq=False)
class SearchContext:
    """Everything that an island needs. It holds only a sample of the rows, so it is cheap to send to a worker."""

    row_pool: Batch  # random rows, then extreme rows, with the weights that they have in the whole table
    random_row_count: int
    total_row_count: int  # of the whole table
    primitives: PrimitiveSet
    constraints: ShapeConstraints
    symbols: tuple[sympy.Symbol, ...]
    config: SearchConfig

    @classmethod
    def from_problem(cls, problem: SearchProblem, config: SearchConfig) -> SearchContext:
        batch, dataset = problem.objective.batch, problem.objective.dataset
        random_row_count = min(dataset.row_count, config.sampling.max_rows)
        random_rows = np.random.default_rng(config.seed).choice(dataset.row_count, random_row_count, replace=False)
        extreme_rows = _find_extreme_rows(batch.columns, config.sampling.max_extreme_rows)
        pool = take_rows(batch, np.concatenate([random_rows, extreme_rows]))
        # The weights' last bits depend on their common factor, which must not change the course of the search.
        mantissas, exponents = np.frexp(pool.sqrt_weights)
        pool.sqrt_weights[:] = np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
        return cls(
            pool, random_row_count, dataset.row_count, problem.primitives, problem.constraints, dataset.symbols, config
        )

    def sample_batch(self, start: int, row_count: int) -> Batch:
        """At most `row_count` rows of the pool, from `start` on, padded with rows of weight zero.

        The random rows are reweighted to represent the whole table. A batch that is not the whole table also has the
        extreme rows, at their own weights, to expose formulas that diverge there.
        """
        is_subsample = row_count < self.total_row_count
        extreme_rows = np.arange(self.random_row_count, len(self.row_pool.target) if is_subsample else 0)
        random_count = min(row_count - len(extreme_rows), self.random_row_count)
        random_rows = (start + np.arange(random_count)) % self.random_row_count
        unpadded_count = random_count + len(extreme_rows)
        padding = np.zeros(-unpadded_count % _VECTOR_ROWS, int)
        batch = take_rows(self.row_pool, np.concatenate([random_rows, extreme_rows, padding]))
        batch.sqrt_weights[:random_count] *= np.sqrt(self.total_row_count / random_count)
        batch.sqrt_weights[unpadded_count:] = 0.0
        return batch


def _find_extreme_rows(columns: np.ndarray, max_count: int) -> np.ndarray:
    """The rows that hold a feature's minimum or maximum; if there are too many, those with the largest z-scores."""
    rows = np.concatenate([columns.argmin(axis=1), columns.argmax(axis=1)])
    features = np.tile(np.arange(len(columns)), 2)
    sample = columns[:, :: 1 + columns.shape[1] // _SCALE_ESTIMATION_ROWS]
    with np.errstate(all="ignore"):
        z_scores = np.abs(columns[features, rows] - sample.mean(axis=1)[features]) / sample.std(axis=1)[features]
    return np.unique(rows[np.argsort(-z_scores)[:max_count]])
