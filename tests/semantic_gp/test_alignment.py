import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from semantic_gp.synthetic_problem import ERROR_A, ERROR_B, make_aligner, y

from symnagp.semantic_gp.alignment import K_METHODS


def align_errors(*error_vectors, **parameters):
    """Align arbitrary trees as though they had these `error_vectors`."""
    aligner = make_aligner(**parameters)
    trees = [aligner.problem.generator.generate_ramped_tree(0) for _ in error_vectors]
    return aligner.align_trees(trees, y + np.array(error_vectors))


@given(st.floats(-50, 50).filter(lambda k: min(abs(k), abs(k - 1)) > 0.021), st.sampled_from(list(K_METHODS)))
def test_equation_2_recovers_target_from_aligned_pair(k, k_method):
    pair = align_errors(k * ERROR_A, ERROR_A, k_method=k_method)
    assert pair.k == pytest.approx(k)
    assert pair.angle < 1e-12
    np.testing.assert_allclose(pair.weights @ pair.outputs, y, atol=1e-11)


def test_k_is_median_of_error_ratios():
    assert align_errors(ERROR_B, ERROR_A, delta_k=0).k == pytest.approx(np.median(ERROR_B / ERROR_A))


def test_coplanar_triple_recovers_target():
    triple = align_errors(ERROR_A, ERROR_B, -2 * ERROR_A - ERROR_B)
    assert triple.weights == pytest.approx((0.5, 0.25, 0.25))
    assert triple.error < 1e-12


@pytest.mark.parametrize(
    "error_vectors",
    [
        pytest.param((ERROR_A, ERROR_A), id="identical pair"),
        pytest.param((1.01 * ERROR_A, ERROR_A), id="k near 1"),
        pytest.param((0.01 * ERROR_A, ERROR_A), id="k near 0"),
        pytest.param((ERROR_A, 0 * ERROR_A), id="k undefined"),
        pytest.param((np.where(ERROR_A > 1, np.inf, ERROR_B), ERROR_A), id="infinite output"),
        pytest.param((ERROR_A, ERROR_A, ERROR_B), id="triple with duplicate"),
        pytest.param((ERROR_A, -ERROR_A, ERROR_B), id="triple with zero weight"),
    ],
)
def test_inadmissible_group_is_rejected(error_vectors):
    assert align_errors(*error_vectors) is None


def test_identical_pair_reduces_to_first_tree_when_delta_k_is_zero():
    assert align_errors(ERROR_A, ERROR_A, delta_k=0).weights == (1, 0)
