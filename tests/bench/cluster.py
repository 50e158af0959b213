"""Compares Tidings on PostgreSQL, with S3 and through a second broker, with Tidings on RocksDB."""

import argparse
from typing import NamedTuple

from . import report
from .arguments import add_run_flags, any_of, given_flags, list_of
from .clusters import Forwarding, OnPostgres, WithObjects
from .drive import Metrics
from .errors import run_to_the_end
from .measure import Case, measure, median
from .servers import TIDINGS, Server, Tidings
from .stores import POSTGRES, SEAWEEDFS, Postgres, SeaweedFs

_SETUPS: dict[str, type[Server]] = {
    "rocksdb": Tidings,
    "postgres": OnPostgres,
    "s3": WithObjects,
    "forwarded": Forwarding,
}
_JUDGED_WORKLOADS = ["small", "medium", "latency"]
_WORKLOADS = [*_JUDGED_WORKLOADS, "large", "single", "fanout"]
_LONGEST_P50_MS = 5


class _Share(NamedTuple):
    setup: str
    of: str
    least: float | None  # On the judged workloads.


_SHARES = [
    _Share("postgres", "rocksdb", 0.25),
    _Share("s3", "rocksdb", None),
    _Share("forwarded", "postgres", 0.6),
]


def _verdicts(workload: str, medians: dict[str, Metrics]) -> list[list[str]]:
    rows = []
    for setup, base, least in _SHARES:
        if workload == "latency" and setup in medians:
            p50 = medians[setup]["p50_ms"]
            target = [f"under {_LONGEST_P50_MS} ms", report.yes_or_no(p50 < _LONGEST_P50_MS)]
            row = [f"latency: p50 of {setup}", f"{p50:.2f} ms"]
            rows.append(row + (target if setup == "postgres" else ["", ""]))
        elif setup in medians and base in medians:
            share = medians[setup]["msg_s"] / medians[base]["msg_s"]
            target = ["", ""]
            if least and workload in _JUDGED_WORKLOADS:
                target = [f"{least:.0%} or more", report.yes_or_no(share >= least)]
            rows.append([f"{workload}: {setup} to {base}", f"{share:.1%}", *target])
    return rows


def _run(given: argparse.Namespace) -> None:
    notes = [Postgres.description(), *([SeaweedFs.description()] if "s3" in given.setups else [])]
    flags = given_flags(given, "seconds", "count")
    cases = {name: Case(TIDINGS, flags, server=_SETUPS[name]) for name in given.setups}
    verdicts = []
    for workload in given.workloads:
        runs = measure(workload, cases, given.runs, given.timeout)
        medians = {name: median(results) for name, results in runs.items()}
        print(report.workload_section(workload, "setup", medians), flush=True)
        verdicts += _verdicts(workload, medians)
    print(report.section("Targets", ["measure", "result", "target", "met"], verdicts))
    print(*notes, "Under forwarded, the server's CPU and memory are of both brokers.", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/compare cluster",
        description=__doc__,
        epilog="TIDINGSD, POSTGRES and WEED name other programs to run.",
    )
    parser.add_argument(
        "--workloads",
        type=list_of(_WORKLOADS),
        default=_JUDGED_WORKLOADS,
        metavar="A,B",
        help=f"any of {', '.join(_WORKLOADS)} (default the first {len(_JUDGED_WORKLOADS)})",
    )
    parser.add_argument(
        "--setups",
        type=list_of(_SETUPS),
        default=list(_SETUPS),
        metavar="A,B",
        help=any_of(_SETUPS),
    )
    add_run_flags(parser, default_seconds="5")
    given = parser.parse_args()
    if given.list_targets:
        print(TIDINGS, POSTGRES, *([SEAWEEDFS] if "s3" in given.setups else []), sep="\n")
    else:
        run_to_the_end(lambda: _run(given))


if __name__ == "__main__":
    main()
