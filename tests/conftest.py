import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_directory():
    """The directory of the benchmark datasets, which are not in the repository."""
    if "SYMNAGP_DATA" not in os.environ:
        pytest.skip("SYMNAGP_DATA is not set to the directory of the benchmark datasets")
    return Path(os.environ["SYMNAGP_DATA"])


@pytest.fixture(scope="session")
def examples():
    """The repository's examples directory."""
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def default_sigint_handler():
    """A shell's background job inherits an ignored SIGINT, which would not interrupt the search."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)
