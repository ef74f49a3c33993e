"""Running the workers on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

lazy import distributed
lazy import joblib

_TIMEOUT_SECONDS = 10
_CLOSE_TIMEOUT_SECONDS = 1


@contextmanager
def connect_to_cluster(address: str | None) -> Iterator[None]:
    """Send joblib's tasks to the Dask scheduler at `address` within this context. With None, they run locally."""
    if address is None:
        yield
        return
    client = _create_client(address)
    try:
        _wait_for_worker(client, address)
        with joblib.parallel_config(backend="dask"):
            yield
    finally:
        with suppress(OSError):  # a scheduler that has gone away must not cost the result
            client.close(timeout=_CLOSE_TIMEOUT_SECONDS)


def _wait_for_worker(client: distributed.Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
    except TimeoutError:
        raise ValueError(f"The Dask scheduler at {address} has no workers.") from None


def _create_client(address: str) -> distributed.Client:
    try:
        client_class = distributed.Client  # resolves the lazy import of the optional dependency
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install '.[dask]' in the symnagp checkout") from None
    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks for a loss that the search reports
    try:
        return client_class(address, timeout=_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot connect to a Dask scheduler at {address}: {error}") from None
