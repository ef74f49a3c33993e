"""Feature screening: choose the features that the library is built from, when a table is too wide to use them all."""

from random import Random

import numpy as np

from symnagp.data.batch import Batch
from symnagp.search.config import LibraryConfig
from symnagp.tape.accessors import get_variable_indices
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape


def select_features(batch: Batch, features: np.ndarray, tape: Tape, config: LibraryConfig, rng: Random) -> np.ndarray:
    """The features of `tape`, those most correlated with its residuals, and random others. Repeats raise the odds."""
    ranked = features[np.argsort(-_compute_relevance(batch, features, tape))]
    relevant, remaining = np.split(ranked, [config.max_features // 2])
    random_features = rng.sample(remaining.tolist(), config.max_features // 4)
    preferred = np.concatenate([get_variable_indices(tape), ranked[: config.top_features]])
    return np.concatenate([preferred, preferred, relevant, random_features])


def _compute_relevance(batch: Batch, features: np.ndarray, tape: Tape) -> np.ndarray:
    """For each feature, the largest absolute correlation between a function of it and a function of the residuals."""
    predictions = evaluate_columns(tape, batch.columns)
    residuals = batch.sqrt_weights * (batch.target - predictions)
    # A feature may act additively, multiply the current formula, or interact with an unknown feature.
    centered_predictions = predictions - predictions.mean()
    signals = np.array([residuals, residuals * centered_predictions, residuals * predictions, np.abs(residuals)])
    signals = _standardize_rows(signals)
    columns = _standardize_rows(batch.columns[features])
    linear_correlations = np.einsum("cr,sr->cs", columns, signals)
    even_correlations = np.einsum("cr,sr->cs", _standardize_rows(np.abs(columns)), signals)
    return np.maximum(np.abs(linear_correlations), np.abs(even_correlations)).max(axis=1)


def _standardize_rows(matrix: np.ndarray) -> np.ndarray:
    """Each row centered and scaled to unit norm."""
    centered = matrix - matrix.mean(axis=1, keepdims=True)
    norms = np.sqrt(np.einsum("cr,cr->c", centered, centered))
    return centered / np.where(norms > 0, norms, 1.0)[:, None]
