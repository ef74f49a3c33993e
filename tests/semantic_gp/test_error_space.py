import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symnagp.semantic_gp.error_space import (
    apply_geometric_step,
    compute_angle_to_span,
    compute_error_ratios,
    compute_measures,
    solve_least_squares,
)


def generate_case(seed, tree_count, row_count):
    rng = np.random.default_rng(seed)
    outputs = rng.normal(size=(tree_count, row_count))
    weights = rng.normal(size=tree_count)
    target = rng.normal(size=row_count)
    row_weights = rng.dirichlet(np.ones(row_count))
    return outputs, weights, target, row_weights


@given(st.integers(0, 999), st.integers(2, 5), st.integers(8, 70))
def test_measures_match_numpy(seed, tree_count, row_count):
    outputs, weights, target, row_weights = generate_case(seed, tree_count, row_count)
    errors = (outputs - target) * np.sqrt(row_weights)
    projection = np.linalg.lstsq(errors[1:].T, errors[0])[0] @ errors[1:]
    expected = (
        np.sqrt(row_weights @ (weights @ outputs - target) ** 2),
        np.arccos(np.linalg.norm(projection) / np.linalg.norm(errors[0])),
        row_weights @ outputs.std(axis=0),
        np.linalg.norm(errors, axis=1).sum(),
    )
    assert compute_measures(outputs, weights, target, np.sqrt(row_weights)) == pytest.approx(expected)


@given(st.integers(0, 999), st.integers(1, 70))
def test_geometric_step_updates_outputs_and_returns_rmse(seed, row_count):
    (initial, first, second), _, target, row_weights = generate_case(seed, 3, row_count)
    outputs = initial[None].copy()
    error = apply_geometric_step(outputs, 0.3, first, second, target, np.sqrt(row_weights))
    assert outputs[0] == pytest.approx(initial + 0.3 * (first - second))
    assert error == pytest.approx(np.sqrt(row_weights @ (outputs[0] - target) ** 2))


def test_error_ratios_skip_rows_with_zero_denominator():
    assert compute_error_ratios(np.array([[3.0, 5, 7], [2, 1, -2]]), np.ones(3)).tolist() == [2, -2]


def test_antiparallel_vectors_have_zero_angle():
    vector = np.array([1.0, 2, 3])
    assert compute_angle_to_span(-2 * vector[None], vector) == pytest.approx(0, abs=1e-15)


def test_collinear_basis_row_gets_zero_weight():
    vector = np.array([1.0, 2, 3])
    assert solve_least_squares(np.array([vector, vector]), 3 * vector) == pytest.approx([3, 0])


def test_cancellation_of_huge_outputs_does_not_give_zero_error():
    outputs, target = np.array([[2.0**101], [2.0**100]]), np.array([5.0])
    assert compute_measures(outputs, np.array([-1.0, 2.0]), target, np.ones(1))[0] == 5
