"""The Dask cluster that `--cluster` names."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from rotiou import InputError

_PATIENCE_SECONDS = 30


def _refusal(message: str) -> InputError:
    return InputError(("cluster",), message)


@contextmanager
def cluster_client(address: str | None) -> Iterator[Any]:
    """None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise _refusal("A cluster needs Dask: pip install 'rotiou[cluster]'") from None
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise _refusal(f"No Dask scheduler answers at {address!r:.200}: {error!s:.200}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise _refusal(f"The scheduler has had no worker for {_PATIENCE_SECONDS} s") from None
        try:
            yield client
        except KilledWorker:
            raise _refusal("Each worker that took one of the parts died; see their logs and their memory") from None
        except CancelledError:
            raise _refusal("The scheduler was lost, or it cancelled the work") from None
