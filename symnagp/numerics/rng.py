"""SplitMix64 random numbers for kernels. The state is an array of one integer, so it is cheap to pass and to pickle."""

import numpy as np

from symnagp.numerics.jit import compile_helper

RngState = np.ndarray


def make_rng_state(seed: int) -> RngState:
    return np.array([seed], np.uint64)


@compile_helper
def draw_uniform(rng: RngState) -> float:
    """A uniform variate in [0, 1)."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (rng[0] ^ (rng[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(11)) * 2.0**-53


@compile_helper
def draw_integer(rng: RngState, count: int) -> int:
    """A uniform integer in [0, count)."""
    return int(draw_uniform(rng) * count)


@compile_helper
def draw_sign(rng: RngState) -> float:
    return 1.0 if draw_uniform(rng) < 0.5 else -1.0


@compile_helper
def draw_log_uniform(rng: RngState, low: float, high: float) -> float:
    return low * (high / low) ** draw_uniform(rng)
