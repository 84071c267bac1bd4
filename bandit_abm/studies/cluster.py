"""An executor on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from bandit_abm.errors import InputError

PATIENCE = 10  # seconds, to reach the scheduler


@contextmanager
def dask_executor(address: str, say: Callable[[str], None]) -> Iterator[Executor]:
    """For the command, which reports a cluster's failures in one line, in place of Dask's log."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'bandit-abm[cluster]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    with client:
        if not client.nthreads():
            say(f"The scheduler has no workers yet. Start one with: dask worker {address}")
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker:
            raise OSError("one part ended every worker that tried it, perhaps for lack of memory") from None
        except (CancelledError, distributed.client.ClosedClientError):
            raise OSError(f"lost the scheduler at {address}") from None
