import subprocess
import sys

# It runs in a new process, because other tests have already loaded kernels into this one.
WARMUP_SCRIPT = """
import gc, numba, numpy as np
from symnagp import SymbolicRegressor
from symnagp.search.warmup import load_kernels

def get_loaded_signatures():
    kernels = [item for item in gc.get_objects() if isinstance(item, numba.core.dispatcher.Dispatcher)]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

load_kernels()
preloaded = get_loaded_signatures()
assert preloaded
X = np.random.default_rng(0).uniform(1, 3, (120, 3))
list(SymbolicRegressor(max_evals=6000).fit(X, np.sin(X[:, 0] / X[:, 1]) * X[:, 2]).front_)
assert get_loaded_signatures() == preloaded, get_loaded_signatures() - preloaded
"""


def test_load_kernels_loads_every_kernel_that_fit_uses():
    subprocess.run([sys.executable, "-c", WARMUP_SCRIPT], check=True)
