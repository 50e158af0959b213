"""Runs workloads, each time on a new server with an empty data directory."""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .drive import Metrics, drive
from .errors import BenchError
from .servers import TARGETS, Kind, SecuredTidings, Server
from .workloads import SECURED, WORKLOADS, Flags, tuned

_SETTLING_SECONDS = 0.2


@dataclass(frozen=True)
class Case:
    """One row of a table: a target, with flags that override the workload and its tuning."""

    target: str
    overrides: Flags
    driver: str | None = None  # In place of the one for the target's protocol.
    server: type[Server] | None = None  # In place of the target's own.
    environment: dict[str, str] | None = None  # In place of the tuned one.


def measure(
    workload: str, cases: dict[str, Case], runs: int, timeout_seconds: float
) -> dict[str, list[Metrics]]:
    """Runs the cases in turn, `runs` times over, so that a slow spell hits them all alike."""
    results: dict[str, list[Metrics]] = {name: [] for name in cases}
    for run in range(1, runs + 1):
        for name, case in cases.items():
            print(f"{workload}: {name}, run {run} of {runs}", file=sys.stderr)
            try:
                results[name].append(run_case(workload, case, time.monotonic() + timeout_seconds))
            except BenchError as error:
                raise BenchError(f"{workload}: {name}: {error}") from None
    return results


def median(runs: list[Metrics]) -> Metrics:
    return {metric: statistics.median(run[metric] for run in runs) for metric in runs[0]}


@contextlib.contextmanager
def running(kind: type[Kind], environment: dict[str, str], deadline: float) -> Iterator[Kind]:
    """A new server with no data."""
    os.sync()  # So that the last run's writes and deletions are not charged to this one.
    with tempfile.TemporaryDirectory(prefix="tidings-bench-") as scratch:
        server = kind(Path(scratch), environment)
        try:
            server.start(deadline)
            time.sleep(_SETTLING_SECONDS)
            server.processes.check_loopback_only()
            yield server
        finally:
            server.stop()


def run_case(workload: str, case: Case, deadline: float) -> Metrics:
    flags, environment = tuned(case.target, workload)
    flags |= case.overrides
    if case.environment is not None:
        environment = case.environment
    server_type = case.server or TARGETS[case.target]
    if flags.pop(SECURED, False):
        server_type = SecuredTidings
    with running(server_type, environment, deadline) as server:
        idle_rss_mib = server.processes.rss_mib()
        if server.warm_up_seconds:
            _warm_up(server, workload, flags, deadline)
        if workload == "backlog":
            metrics = _fill_and_drain(server, flags, deadline)
        else:
            metrics = drive(server, flags, deadline, driver_name=case.driver)
    metrics.pop("first_delivery_ns", None)
    return {**metrics, "idle_rss_mib": idle_rss_mib}


def _warm_up(server: Server, workload: str, flags: Flags, deadline: float) -> None:
    """Gives a JIT compiler the same load, on another topic."""
    warm: Flags = {
        "max-lag": 20_000,
        **flags,
        "name": "warm",
        "seconds": server.warm_up_seconds,
        "count": min(int(WORKLOADS[workload]["count"]) // 2, int(flags["count"])),
    }
    if "rate" in flags:  # The fixed rate alone is too slow to warm it.
        drive(server, {**warm, "name": "jit", "rate": 0}, deadline)
        warm["seconds"] = 1
    drive(server, warm, deadline)


def _fill_and_drain(server: Server, flags: Flags, deadline: float) -> Metrics:
    filled = drive(server, {**flags, "mode": "publish"}, deadline)
    backlog_rss_mib = server.processes.rss_mib()
    drain: Flags = {**flags, "mode": "drain", "count": int(filled["published"])}
    if server.survives_kill:
        drained = _drain_after_kill(server, drain, deadline)
    else:
        drained = drive(server, drain, deadline)
    for cost in ("server_us", "client_us"):
        drained[cost] += filled[cost] / int(flags.get("subs", 1))
    return {
        **drained,
        "publish_msg_s": filled["msg_s"],
        "backlog_rss_mib": backlog_rss_mib,
        "peak_rss_mib": max(filled["peak_rss_mib"], drained["peak_rss_mib"]),
    }


def _drain_after_kill(server: Server, flags: Flags, deadline: float) -> Metrics:
    restarted_ns = 0

    def restart() -> None:
        nonlocal restarted_ns
        time.sleep(_SETTLING_SECONDS)  # By now the driver is up and polling the port.
        restarted_ns = time.monotonic_ns()
        server.start(deadline)

    server.processes.kill()
    metrics = drive(server, flags, deadline, meanwhile=restart)
    return {**metrics, "restart_s": (metrics["first_delivery_ns"] - restarted_ns) / 1e9}
