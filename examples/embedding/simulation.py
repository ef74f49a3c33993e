"""Fit the drag on a sphere to noisy measurements, then simulate falling hailstones with the compiled formula."""

import math

import numba
import numpy as np
import pandas as pd

from symnagp import SymbolicRegressor

GRAVITY = 9.81  # m/s²
ICE_DENSITY = 917.0  # kg/m³
TIME_STEP = 1e-4  # s
INITIAL_SPEED = 0.5  # m/s, the lower end of the training range
INITIAL_HEIGHT = 1000.0  # m

# Simulated wind tunnel measurements, in SI units, with 1% noise.
rng = np.random.default_rng(0)
measurements = pd.DataFrame({"radius": rng.uniform(0.002, 0.03, 200), "speed": rng.uniform(0.5, 40, 200)})
force = 0.9 * (measurements.radius * measurements.speed) ** 2 * rng.normal(1, 0.01, 200)

model = SymbolicRegressor(loss="relative", max_evals=3000).fit(measurements, force).model_
compute_drag = model.compile(scalar=True)


@numba.njit
def compute_landing_speed(radius: float, height: float) -> float:
    mass = ICE_DENSITY * 4 / 3 * math.pi * radius**3
    speed = INITIAL_SPEED
    while height > 0:
        speed += (GRAVITY - compute_drag(radius, speed) / mass) * TIME_STEP
        height -= speed * TIME_STEP
    return speed


print(f"drag = {model}")
for radius_mm in (5, 10, 20):
    landing_speed = compute_landing_speed(radius_mm / 1000, INITIAL_HEIGHT)
    print(f"radius {radius_mm:2} mm: lands at {landing_speed:.1f} m/s")
