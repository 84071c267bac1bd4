"""An executor on a Dask cluster, for the command, which reports a failure in one line."""

import logging
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from bandit_abm.errors import InputError

PATIENCE = 10  # seconds, to reach the scheduler
SENT_CODE = "<dynamic-code>"  # the file that cloudpickle gives to a user's functions


@contextmanager
def dask_executor(address: str, say: Callable[[str], None]) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. In bandit-abm's folder, run: pip install '.[cluster]'") from None
    try:
        distributed.comm.get_address_host_port(address)
    except ValueError:
        raise InputError(f"{address!r} is not a scheduler's address. Write it as tcp://HOST:PORT.") from None
    with ExitStack() as stack:
        logging.disable()  # Dask logs a traceback for each failure
        stack.callback(logging.disable, logging.NOTSET)
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Mismatched versions")  # those that matter are refused by name
        try:
            client = stack.enter_context(distributed.Client(address, timeout=PATIENCE, set_as_default=False))
        except OSError as error:
            raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
        check_pythons(client.get_versions())
        if not client.nthreads():
            say(f"The scheduler has no workers yet. Start one with: dask worker {address}")
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker:
            raise OSError("one part ended every worker that tried it, perhaps for lack of memory") from None
        except (CancelledError, distributed.client.ClosedClientError):
            raise OSError(f"lost the scheduler at {address}") from None
        except Exception as error:
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                if frame.filename == SENT_CODE:
                    place = f"on a worker, your {frame.name}(), line {frame.lineno}"
                    raise InputError(f"{place}: {type(error).__name__}: {error}") from None
            raise


def check_pythons(versions: dict[str, Any]) -> None:
    """Code cannot be sent from one version of Python to another. A worker that joins later checks for itself."""
    here = "{}.{}".format(*sys.version_info)
    machines = {f"the worker at {address}": found for address, found in versions["workers"].items()}
    for name, found in (machines | {"the scheduler": versions["scheduler"]}).items():
        if (there := ".".join(found["host"]["python"].split(".")[:2])) != here:
            raise InputError(f"Python is {there} on {name}, and {here} here. Install the same on all.")
