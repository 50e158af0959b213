"""Measures what brokers ask of PostgreSQL: commits, CPU, WAL and connections, idle and loaded."""

import argparse
import sys
import time
from typing import NamedTuple

from . import report
from .arguments import add_run_flags, given_flags
from .clusters import OnPostgres, ThreeBrokers, WithObjects
from .drive import Metrics, drive, spent_since
from .errors import run_to_the_end
from .measure import median, running
from .servers import TIDINGS
from .stores import POSTGRES, SEAWEEDFS, Postgres, SeaweedFs
from .workloads import WORKLOADS, Flags

_SECONDS = 3
_SETTLING_SECONDS = 1.5  # For a load's messages to be collected.
_ESTIMATED_BROKERS = 100

_IDLE = "idle"
_LONE = "200 lone msg/s"
_FLAT_OUT = "flat out"
_MESSAGE_BYTES = int(WORKLOADS["medium"]["size"])
_LOADS: dict[str, Flags] = {
    _LONE: {**WORKLOADS["latency"], "rate": 200},
    "5,000 lone msg/s": {**WORKLOADS["latency"], "rate": 5000},
    _FLAT_OUT: WORKLOADS["medium"],
}


class _Setup(NamedTuple):
    kind: type[OnPostgres]
    topics: int

    def __str__(self) -> str:
        objects = ", S3" if self.kind.has_objects else ""
        return f"brokers {self.kind.brokers}, topics {self.topics:,}{objects}"


_Results = dict[_Setup, dict[str, Metrics]]  # By load.


def _idle(cluster: OnPostgres, seconds: float) -> Metrics:
    before, started = cluster.counters(), time.monotonic()
    time.sleep(seconds)
    elapsed = time.monotonic() - started
    spent = spent_since(before, cluster)
    return {
        "commits_s": spent["commits"] / elapsed,
        "wal_kb_s": spent["wal_bytes"] / elapsed / 1e3,
        "server_cores": spent["server_us"] / elapsed / 1e6,
        "database_cores": spent["database_us"] / elapsed / 1e6,
    }


def _loaded(cluster: OnPostgres, flags: Flags, deadline: float) -> Metrics:
    run = drive(cluster, flags, deadline)
    return {
        **{name: run[name] for name in ("msg_s", "commits_s", "wal_per_byte")},
        "msg_commit": run["msg_s"] / run["commits_s"],
        "wal_kb_s": run["wal_per_byte"] * run["msg_s"] * _MESSAGE_BYTES / 1e3,
        "server_cores": run["server_us"] * run["msg_s"] / 1e6,
        "database_cores": run["database_us"] * run["msg_s"] / 1e6,
    }


def _measure(setup: _Setup, overrides: Flags, timeout_seconds: float) -> dict[str, Metrics]:
    """Every load in turn on the same topics, and idleness once the first has made them."""
    print(setup, file=sys.stderr)
    deadline = time.monotonic() + timeout_seconds
    results: dict[str, Metrics] = {}
    with running(setup.kind, {}, deadline) as cluster:
        for load, flags in _LOADS.items():
            shape: Flags = {"topics": setup.topics, "existing": bool(results)}
            results[load] = _loaded(cluster, flags | overrides | shape, deadline)
            results[load]["connections"] = cluster.database.connections()
            if _IDLE not in results:
                time.sleep(_SETTLING_SECONDS)
                results[_IDLE] = _idle(cluster, float(overrides["seconds"]))
                results[_IDLE]["connections"] = cluster.database.connections()
    return results


def _costs_section(results: _Results) -> str:
    rows = []
    for setup, loads in results.items():
        lone, bulk = loads[_LONE], loads[_FLAT_OUT]
        mb_s = bulk["msg_s"] * _MESSAGE_BYTES / 1e6
        rows.append(
            [
                str(setup),
                f"{lone['database_cores'] * 1e6 / lone['commits_s']:,.0f}",
                f"{lone['wal_kb_s'] * 1e3 / lone['commits_s']:,.0f}",
                f"{mb_s:,.1f}",
                f"{bulk['database_cores'] * 1e3 / mb_s:.3f}",
                f"{bulk['wal_kb_s'] / mb_s:,.1f}",
                f"{bulk['commits_s'] / mb_s:.2f}",
                f"{mb_s / bulk['database_cores']:,.0f}",
            ]
        )
    headings = ["setup", "CPU µs a small commit", "WAL bytes a small commit", "MB/s flat out"]
    headings += ["CPU ms a MB", "WAL kB a MB", "commits a MB", "MB/s a core"]
    return report.section("What the database spends", headings, rows)


def _estimate_section(results: _Results, topics: int) -> str:
    """One broker's figures, multiplied. An idle broker's share is what each of two more adds."""
    one, three = (results[_Setup(kind, topics)][_IDLE] for kind in (OnPostgres, ThreeBrokers))
    each = {_IDLE: {name: (three[name] - one[name]) / 2 for name in one}}
    for kind, store in ((OnPostgres, ""), (WithObjects, ", S3")):
        each |= {f"{load}{store}": results[_Setup(kind, topics)][load] for load in _LOADS}
    summed = ("msg_s", "commits_s", "wal_kb_s", "database_cores", "connections")
    totals = {
        load: {name: metrics[name] * _ESTIMATED_BROKERS for name in summed if name in metrics}
        for load, metrics in each.items()
    }
    title = f"{_ESTIMATED_BROKERS} brokers, if costs add up: an estimate, not a measurement"
    return report.workload_section(title, "load on each", totals)


def _run(given: argparse.Namespace) -> None:
    notes = [Postgres.description(), SeaweedFs.description()]
    overrides = {"seconds": _SECONDS} | given_flags(given, "seconds", "count")
    typical = given.topics[len(given.topics) // 2]
    setups = [_Setup(kind, n) for kind in (OnPostgres, ThreeBrokers) for n in given.topics]
    setups.append(_Setup(WithObjects, typical))
    results: _Results = {}
    for setup in setups:
        runs = [_measure(setup, overrides, given.timeout) for _ in range(given.runs)]
        results[setup] = {load: median([run[load] for run in runs]) for load in runs[0]}
    for load in (_IDLE, *_LOADS):
        rows = {str(setup): loads[load] for setup, loads in results.items()}
        print(report.workload_section(load, "setup", rows))
    print(_costs_section(results))
    print(_estimate_section(results, typical))
    print(
        *notes,
        "Messages are of 1 KiB: one a request or, flat out, 100. All calls go to one broker.",
        f"Commits are the transactions that wrote. The small ones are those of {_LONE}.",
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/compare database",
        description=__doc__,
        epilog="TIDINGSD, POSTGRES and WEED name other programs to run.",
    )
    parser.add_argument(
        "--topics",
        type=int,
        nargs="+",
        default=[1, 10, 1000],
        metavar="N",
        help="numbers of topics; the middle one is also run with S3 (default 1 10 1000)",
    )
    add_run_flags(parser, default_seconds=str(_SECONDS))
    given = parser.parse_args()
    if given.list_targets:
        print(TIDINGS, POSTGRES, SEAWEEDFS, sep="\n")
    else:
        run_to_the_end(lambda: _run(given))


if __name__ == "__main__":
    main()
