import numba
import numpy as np
import pytest

from symnagp.numerics.linalg import dot
from symnagp.tape.opcodes import is_leaf


def test_calling_helper_from_python_raises():
    with pytest.raises(TypeError, match="is_leaf is a compiled helper"):
        is_leaf(1)


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="NUMBA_BOUNDSCHECK is not set")
def test_bounds_checks_apply_to_cached_kernels():
    with pytest.raises(IndexError):
        dot(np.ones(2), np.ones(1))
