from collections import Counter
from itertools import islice, product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symnagp.semantic_gp.tournament import compute_selection_probabilities, iter_parents


def compute_reference_probabilities(scores, tournament_size):
    """Enumerate every possible draw of entrants in each layer. A tie goes to the first entrant."""
    population_size = scores.shape[1]
    probabilities = np.full(population_size, 1 / population_size)
    for layer_scores in scores:
        win_probabilities = np.zeros(population_size)
        for entrants in product(range(population_size), repeat=tournament_size):
            winner = min(entrants, key=layer_scores.__getitem__)
            win_probabilities[winner] += probabilities[list(entrants)].prod()
        probabilities = win_probabilities
    return probabilities


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 3))
def test_selection_probabilities_match_exhaustive_enumeration(seed, layer_count, tournament_size):
    scores = np.random.default_rng(seed).integers(4, size=(layer_count, 6)).astype(float)
    expected = compute_reference_probabilities(scores, tournament_size)
    assert compute_selection_probabilities(scores, tournament_size) == pytest.approx(expected, abs=1e-12)


def test_parents_follow_selection_probabilities_and_nan_ranks_last():
    counts = Counter(islice(iter_parents(Random(0), ["nan", "1"], [float], tournament_size=2), 4000))
    assert counts["1"] / 4000 == pytest.approx(0.75, abs=0.03)
