import numpy as np
import pytest
from tapes import wrap_helper

from symnagp.numerics.linalg import add_products, cholesky, solve_cholesky


@pytest.mark.parametrize(("vector_count", "length"), [(1, 1), (5, 37), (9, 256)])
def test_add_products_matches_matrix_multiplication(vector_count, length):
    matrix = np.random.default_rng(0).normal(size=(12, 300))
    left_rows, right_rows = np.arange(vector_count) + 2, np.array([7, 0, 3])
    left, right = matrix[left_rows, :length], matrix[right_rows, :length]

    products = np.zeros((vector_count, 3))
    add_products(products, matrix, left_rows, matrix, right_rows, length)
    np.testing.assert_allclose(products, left @ right.T)

    gram = np.zeros((vector_count, vector_count))
    add_products(gram, matrix, left_rows, matrix, left_rows, length)
    np.testing.assert_allclose(np.tril(gram), np.tril(left @ left.T))


def test_solve_cholesky_matches_lstsq_and_skips_collinear_vector():
    rng = np.random.default_rng(0)
    independent, target = rng.normal(size=(20, 3)), rng.normal(size=20)
    design = np.insert(independent, 2, independent[:, 0] - independent[:, 1], axis=1)
    expected = np.insert(np.linalg.lstsq(independent, target)[0], 2, 0.0)

    factor = wrap_helper(cholesky)(np.tril(design.T @ design), 4)
    solution = design.T @ target
    explained = wrap_helper(solve_cholesky)(factor, solution)
    np.testing.assert_allclose(solution, expected)
    assert explained == pytest.approx(np.sum((design @ expected) ** 2))
