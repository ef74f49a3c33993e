"""Count how often `Model.refit` reaches the least-squares optimum of a given formula without initial values.

Usage: python examples/benchmarks/own_formula.py [SEED_COUNT]

Each number in a law becomes a parameter, except small multiples of 1/2. The reference optimum is the one that SciPy's
Levenberg-Marquardt reaches from the true values.
"""

import argparse
import time

import numpy as np
import sympy
from real_laws import REAL_LAWS, Law
from scipy.optimize import least_squares

from symnagp import Model

ROW_COUNT = 1000
NOISE_LEVEL = 0.01
LOSS_TOLERANCE = 1e-6  # relative to the reference optimum
FIXED_NUMBER_LIMIT = 3  # multiples of 1/2 with a smaller magnitude are not fitted

# These have many local optima, or a constant that appears twice.
DIFFICULT_LAWS = [
    Law("peak", "3.1e4*exp(-(w - 6.563e-7)**2/2.2e-18) + 210.0", {"w": (6.3e-7, 6.8e-7)}),
    Law("two_peaks", "5.2*exp(-((x - 31.0)/2.1)**2) + 3.3*exp(-((x - 44.0)/3.7)**2)", {"x": (10, 70)}),
    Law("resonance", "8.1e17/((f - 9.19e9)**2 + 4.1e13)", {"f": (9.1e9, 9.3e9)}),
    Law("ringing", "0.034*exp(-2.1e5*t)*sin(6.4e6*t + 0.83)", {"t": (0, 1e-5)}),
    Law("seasons", "11.3 + 8.2*cos(1.991e-7*(t - 1.69e9))", {"t": (1.6e9, 1.8e9)}),
    Law("two_decays", "8.3e6*exp(-t/42.0) + 1.2e6*exp(-t/610.0)", {"t": (0, 2000)}),
    Law("planck", "1.191e-16/(w**5*(exp(0.01439/(w*T)) - 1))", {"w": (3e-7, 3e-6), "T": (2000, 6000)}),
    Law("dose_response", "4.1 + 92.0/(1 + (3.2e-8/c)**1.7)", {"c": (1e-9, 3e-7)}),
    Law("gompertz", "7.7e9*exp(-exp(-0.11*(year - 1991.0)))", {"year": (1970, 2030)}),
    Law("morse", "7.6e-19*(1 - exp(-1.94e10*(r - 7.4e-11)))**2", {"r": (4e-11, 3e-10)}),
    Law("critical", "5.1e4*(1043.0 - T)**0.36", {"T": (700, 1040)}),
    Law("tanh_step", "2.2e-30*tanh((B - 1.3e30)/4.4e28)", {"B": (1e30, 2e30)}),
    Law("compound", "1200.0*1.0007**days", {"days": (0, 7000)}),
    Law("langmuir", "0.0046*3.1e-5*p/(1 + 3.1e-5*p)", {"p": (1e3, 3e5)}),
    Law("absorption", "12.0*3.3e-4/(3.3e-4 - 4.1e-5)*(exp(-4.1e-5*t) - exp(-3.3e-4*t))", {"t": (60, 86400)}),
    Law("bell", "exp(-(x - 1.7e3)**2/(2*41.0**2))/(41.0*sqrt(2*pi))", {"x": (1400, 2100)}),
]


def is_fitted_number(expr: sympy.Expr) -> bool:
    if not expr.is_Float:
        return False
    return float(expr) % 0.5 != 0 or abs(float(expr)) >= FIXED_NUMBER_LIMIT


def parameterize_numbers(expr: sympy.Expr, parameters: dict[float, sympy.Symbol]) -> sympy.Expr:
    """`expr` with each fitted number replaced by a symbol, which is added to `parameters` under its magnitude.

    Numbers with the same magnitude share one symbol.
    """
    if is_fitted_number(expr):
        parameter = parameters.setdefault(abs(float(expr)), sympy.Symbol(f"k{len(parameters)}"))
        return parameter if expr > 0 else sympy.Mul(-1, parameter, evaluate=False)
    if not expr.args:
        return expr
    return expr.func(*(parameterize_numbers(operand, parameters) for operand in expr.args), evaluate=False)


def evaluate_fit(law: Law, seed: int, loss: str) -> tuple[bool, float]:
    """Whether a fit of the constants of `law` reaches the reference optimum, and its CPU seconds."""
    rng = np.random.default_rng(seed)
    X, y_true = law.sample_rows(rng, ROW_COUNT)
    is_relative = loss == "relative"
    noise_scale = y_true if is_relative else np.sqrt(np.mean(y_true**2))
    y = y_true + NOISE_LEVEL * noise_scale * rng.normal(size=ROW_COUNT)
    parameters: dict[float, sympy.Symbol] = {}
    expr = parameterize_numbers(law.expr, parameters)

    sigma = np.abs(y) if is_relative else None  # gives the same row weights as loss="relative"
    start = time.process_time()
    model = Model.from_expr(expr, law.symbols).refit(X, y, sigma=sigma)
    seconds = time.process_time() - start

    residual_scale = sigma if is_relative else y.std()
    function = sympy.lambdify([*law.symbols, *parameters.values()], expr, dummify=True)
    true_values = np.array(list(parameters))

    def compute_residuals(multipliers: np.ndarray) -> np.ndarray:
        return (function(*X.T, *(multipliers * true_values)) - y) / residual_scale

    with np.errstate(all="ignore"):
        reference = least_squares(compute_residuals, np.ones(len(true_values)), method="lm")
    reference_loss = 2 * reference.cost  # SciPy's cost is half the sum of squares
    model_loss = np.sum(((model.predict(X) - y) / residual_scale) ** 2)
    return bool(model_loss <= reference_loss * (1 + LOSS_TOLERANCE)), seconds


def report_suite(title: str, laws: list[Law], loss: str, seed_count: int) -> None:
    results = np.array([[evaluate_fit(law, seed, loss) for seed in range(seed_count)] for law in laws])
    successes = results[..., 0]
    seconds = results[..., 1]
    failure_counts = seed_count - successes.sum(axis=1)
    failures = [f"{law.name} {count:.0f}" for law, count in zip(laws, failure_counts, strict=True) if count]
    print(
        f"{title}, {loss} loss: {successes.sum():.0f} of {successes.size} fits; "
        f"median {np.median(seconds) * 1e3:.0f} ms, maximum {seconds.max() * 1e3:.0f} ms; failures: {failures}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed_count", nargs="?", type=int, default=5)
    arguments = parser.parse_args()
    evaluate_fit(REAL_LAWS[0], seed=0, loss="squared")  # loads the kernels
    for title, laws in {"laws at real scales": REAL_LAWS, "difficult shapes": DIFFICULT_LAWS}.items():
        for loss in ("squared", "relative"):
            report_suite(title, laws, loss, arguments.seed_count)


if __name__ == "__main__":
    main()
