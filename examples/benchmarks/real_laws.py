"""Twenty laws of chemistry, biology and engineering at their real scales. They were written before any tuning."""

from typing import NamedTuple

import numpy as np
import sympy


class Law(NamedTuple):
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]  # (low, high) by variable name

    @property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        return tuple(sympy.Symbol(name) for name in self.ranges)

    @property
    def bounds(self) -> np.ndarray:
        """Two rows: the lower and the upper bound of each variable."""
        return np.array(list(self.ranges.values()), dtype=float).T

    @property
    def expr(self) -> sympy.Expr:
        """The unevaluated formula. Evaluation would turn exp(0.02*(year - 1950)) into a product with a huge factor."""
        return sympy.parse_expr(self.formula, {symbol.name: symbol for symbol in self.symbols}, evaluate=False)

    def predict(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return sympy.lambdify(self.symbols, self.expr, dummify=True)(*X.T)

    def sample_rows(self, rng: np.random.Generator, row_count: int) -> tuple[np.ndarray, np.ndarray]:
        """X drawn uniformly from `ranges`, and the noise-free y."""
        low, high = self.bounds
        X = rng.uniform(low, high, (row_count, len(low)))
        return X, self.predict(X)


REAL_LAWS = [
    Law("arrhenius", "4.2e9*exp(-6250.0/T)", {"T": (290, 420)}),
    Law("antoine", "exp(16.39 - 3885.7/(T - 42.98))", {"T": (275, 470)}),
    Law("nernst", "0.771 - 8.617e-5*T*log(red/ox)", {"T": (275, 360), "red": (1e-4, 1e-2), "ox": (1e-4, 1e-2)}),
    Law("van_der_waals", "8.314*T/(V - 4.27e-5) - 0.364/V**2", {"T": (310, 500), "V": (1e-4, 1e-3)}),
    Law("lennard_jones", "1.58e-134/r**12 - 1.02e-77/r**6", {"r": (3.3e-10, 7e-10)}),
    Law("stokes_einstein", "7.324e-25*T/(eta*r)", {"T": (275, 350), "eta": (4e-4, 2e-3), "r": (1e-9, 9e-9)}),
    Law("debye_huckel", "-0.509*z**2*sqrt(I)/(1 + 1.32*sqrt(I))", {"z": (1, 3), "I": (1e-3, 0.2)}),
    Law("michaelis_menten", "340.0*E*S/(2.5e-5 + S)", {"E": (1e-9, 8e-9), "S": (1e-6, 2e-4)}),
    Law("hill", "p**2.8/(9160.0 + p**2.8)", {"p": (2, 100)}),
    Law("kleiber", "3.39*M**0.734", {"M": (0.02, 700)}),
    Law("body_surface", "0.007184*W**0.425*H**0.725", {"W": (10, 130), "H": (80, 205)}),
    Law("logistic_growth", "1.97e8/(1 + exp(-0.0313*(year - 1913.25)))", {"year": (1790, 2020)}),
    Law("drug_decay", "dose*exp(-4.8e-5*t)/0.042", {"dose": (5e-5, 1e-3), "t": (600, 86400)}),
    Law("gravitation", "6.674e-11*m1*m2/r**2", {"m1": (1e30, 8e30), "m2": (1e24, 9e24), "r": (5e10, 4e11)}),
    Law("dittus_boelter", "0.023*Re**0.8*Pr**0.4", {"Re": (1e4, 2e5), "Pr": (0.7, 120)}),
    Law("hazen_williams", "10.67*L*Q**1.852/(C**1.852*d**4.87)",
        {"L": (50, 2000), "Q": (0.01, 0.1), "C": (90, 150), "d": (0.15, 0.4)}),
    Law("sutherland", "1.458e-6*T**1.5/(T + 110.4)", {"T": (100, 1900)}),
    Law("radiation", "5.67e-8*A*(T**4 - T0**4)", {"A": (0.01, 0.5), "T": (400, 1200), "T0": (250, 600)}),
    Law("diode", "2.5e-9*exp(6630.0*V/T)", {"V": (0.4, 0.6), "T": (280, 350)}),
    Law("low_pass", "V/sqrt(1 + 39.48*(f*R*C)**2)",
        {"V": (1, 12), "f": (1e3, 3e4), "R": (1e3, 1e4), "C": (1e-9, 8e-9)}),
]  # fmt: skip
