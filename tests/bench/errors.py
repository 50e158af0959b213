"""How a comparison ends early: with a plain message, and nothing left behind."""

import resource
import signal
import sys
from collections.abc import Callable


class BenchError(Exception):
    """A program is missing, or a server or a run failed."""


def run_to_the_end(comparison: Callable[[], None]) -> None:
    # For servers and drivers, which inherit it: 1,000 subscriptions take 2,000 connections.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # Exiting unwinds the stack, which kills the server and deletes its data.
    for stop in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        comparison()
    except BenchError as error:
        sys.exit(f"compare: {error}")
