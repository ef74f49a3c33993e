import numpy as np
import pytest
from semantic_gp.synthetic_problem import ERROR_A, ERROR_B, make_aligner, y

from symnagp.semantic_gp.esagp import ESAGP, compute_attractor, compute_min_squared_errors
from symnagp.semantic_gp.individual import Individual


def test_attractor_is_mean_unit_error_vector_with_orthonormal_plane_basis():
    error_vectors = np.array([[2.0, 0, 0], [0, 50, 0]])
    line = compute_attractor(error_vectors, dimension=1)
    plane = compute_attractor(error_vectors, dimension=2)
    assert line[0] == pytest.approx([0.5**0.5, 0.5**0.5, 0])
    assert plane @ plane.T == pytest.approx(np.eye(2))


def test_min_squared_error_matches_grid_search():
    a, b = 3 * ERROR_A + ERROR_B, ERROR_A
    expected = min(np.sum((weight * a + (1 - weight) * b) ** 2) for weight in np.linspace(-2, 2, 4001))
    assert compute_min_squared_errors(a @ a, b @ b, a @ b, delta_k=0.02) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "aligned_errors", [(ERROR_A, -3 * ERROR_A), (ERROR_A, ERROR_B, -ERROR_A - 2 * ERROR_B)], ids=["pair", "triple"]
)
def test_archive_finds_aligned_group_across_generations(aligned_errors):
    method = ESAGP(make_aligner(), n_expressions=len(aligned_errors), archive_size=500)
    tree = method.problem.generator.generate_ramped_tree(0)
    random_errors = 5 * np.random.default_rng(1).normal(size=(30, 40))
    outputs = y + np.array([*random_errors, *aligned_errors])
    individuals = [Individual((tree,), (1.0,), values[None], method.problem.compute_rmse(values)) for values in outputs]
    population = method.prepare_population(individuals)
    assert method.select_best(population[:-1]).error > 0.1
    assert method.select_best(population[-1:]).error < 1e-12
