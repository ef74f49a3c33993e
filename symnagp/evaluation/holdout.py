"""Selecting held-out rows so that duplicates, and rows of the same group, are on the same side of the split."""

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from symnagp.io.samples import Sample

MIN_HOLDOUT_ROWS = 50  # in a smaller table, held-out metrics are unreliable and the search needs every row


def select_holdout_rows(sample: Sample, fraction: float, seed: int) -> np.ndarray:
    """A boolean mask of about `fraction` of the rows of `sample`. It is all false if the rows form a single block."""
    block_ids = _compute_block_ids(sample)
    block_count = block_ids.max() + 1
    order = np.random.default_rng(seed).permutation(block_count)
    is_block_held_out = np.zeros(block_count, bool)
    if block_count > 1:
        cumulative_sizes = np.cumsum(np.bincount(block_ids)[order])[:-1]  # the last block is always for training
        held_out_count = np.abs(cumulative_sizes - fraction * len(sample)).argmin() + 1
        is_block_held_out[order[:held_out_count]] = True
    return is_block_held_out[block_ids]


def _compute_block_ids(sample: Sample) -> np.ndarray:
    """An id, from 0, for each row. Rows that must be on the same side of the split have the same id."""
    duplicate_ids = _compute_duplicate_ids(sample)
    if sample.groups is None:
        return duplicate_ids
    # Each row is an edge of a bipartite graph, from its set of duplicates to its group.
    group_nodes = pd.factorize(sample.groups)[0] + duplicate_ids.max() + 1
    node_count = group_nodes.max() + 1
    graph = coo_array((np.ones(len(sample)), (duplicate_ids, group_nodes)), shape=(node_count, node_count))
    _, component_ids = connected_components(graph, directed=False)
    return component_ids[duplicate_ids]


def _compute_duplicate_ids(sample: Sample) -> np.ndarray:
    """An id, from 0, for each row, which is the same for rows with equal inputs.

    If there are few distinct inputs, holding out all replicates of one would test extrapolation. Rows are then
    duplicates only if their targets are equal too.
    """
    input_ids, unique_inputs = pd.factorize(pd.util.hash_pandas_object(sample.X, index=False))
    if len(unique_inputs) >= MIN_HOLDOUT_ROWS:
        return input_ids
    targets_by_input = pd.Series(sample.y.to_numpy(), index=input_ids)
    return pd.factorize(pd.util.hash_pandas_object(targets_by_input, index=True))[0]
