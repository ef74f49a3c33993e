"""Nested tournament selection. With a single criterion it is ordinary tournament selection."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from random import Random

import numpy as np

from symnagp.semantic_gp.individual import Individual

Criterion = Callable[[Individual], float]  # the lower value wins

CRITERIA: dict[str, Criterion] = {
    "diversity": lambda individual: -individual.diversity,
    "k": lambda individual: -abs(individual.k),
    "total_error": attrgetter("total_error"),
    "angle": attrgetter("angle"),
    "error": attrgetter("error"),
}


def compute_selection_probabilities(scores: np.ndarray, tournament_size: int) -> np.ndarray:
    """Return each individual's probability of winning the last layer, given `scores` of shape (layers, individuals).

    Simulating five layers would take 31 tournaments per parent. The entrants of a layer are independent draws from the
    winners of the previous layer, which gives a closed form: a score wins if no entrant is better and not all
    entrants are worse.
    """
    probabilities = np.full(scores.shape[1], 1 / scores.shape[1])
    for layer_scores in scores:
        ranks = np.searchsorted(np.sort(layer_scores), layer_scores)  # ties share a rank, and NaN ranks last
        # By rank, the probabilities that an entrant has this rank, that it has no better one, and that the rank wins.
        rank_mass = np.bincount(ranks, probabilities)
        tail_mass = np.cumsum(rank_mass[::-1])[::-1]
        win_mass = tail_mass**tournament_size - (tail_mass - rank_mass) ** tournament_size
        probabilities *= np.divide(win_mass, rank_mass, out=np.zeros(len(rank_mass)), where=rank_mass > 0)[ranks]
        probabilities /= probabilities.sum()
    return probabilities


def iter_parents(
    rng: Random, population: Sequence[Individual], criteria: Sequence[Criterion], tournament_size: int
) -> Iterator[Individual]:
    """Yield winners of the nested tournament indefinitely. `criteria` has one entry per layer, first layer first."""
    scores = np.array([list(map(criterion, population)) for criterion in criteria], dtype=np.float64)
    cumulative_probabilities = np.cumsum(compute_selection_probabilities(scores, tournament_size)).tolist()
    while True:
        yield from rng.choices(population, cum_weights=cumulative_probabilities, k=len(population))
