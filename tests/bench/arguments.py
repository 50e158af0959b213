"""The command line."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import dataclass

from .servers import EMULATOR, TARGETS, TIDINGS
from .workloads import (
    FEATURES,
    LIBRARY_WORKLOADS,
    PUSH,
    RECORD_WORKLOADS,
    SECURED_WORKLOADS,
    SINGLE_1000,
    WORKLOADS,
    Flags,
)

_PULL_WORKLOADS = [name for name in WORKLOADS if name not in (PUSH, SINGLE_1000, *RECORD_WORKLOADS)]
_PUSH_TARGETS = [TIDINGS, EMULATOR]

# With --library, this stands among the workloads for `tidings publish` and `tidings pull`.
COMMANDS = "commands"
_LIBRARY_CHOICES = [*LIBRARY_WORKLOADS, COMMANDS]


@dataclass(frozen=True)
class Arguments:
    workloads: list[str]
    targets: list[str]
    features: bool
    secured: bool  # Of the features, only that one.
    library: bool
    runs: int
    timeout_seconds: float
    json: bool
    list_targets: bool
    common_flags: Flags  # For every driver.
    pubsub_flags: Flags  # For the Pub/Sub driver only.


def parse_arguments() -> Arguments:
    parser = _make_parser()
    given = parser.parse_args()
    if given.secured:
        given.features = True
        given.workloads = given.workloads or SECURED_WORKLOADS
    if given.features and given.targets not in (None, [TIDINGS]):
        parser.error(f"--features runs {TIDINGS} alone; leave out --targets")
    if given.features and set(given.workloads or []) - set(FEATURES):
        parser.error(f"--features takes these workloads only: {', '.join(FEATURES)}")
    if not given.features and set(given.workloads or []) & set(RECORD_WORKLOADS):
        parser.error(f"these workloads need --features: {', '.join(RECORD_WORKLOADS)}")
    if given.push:
        if given.features or given.workloads or set(given.targets or []) - set(_PUSH_TARGETS):
            parser.error(f"--push has its own workload, for {' and '.join(_PUSH_TARGETS)} only")
        given.workloads = [PUSH]
        given.targets = given.targets or _PUSH_TARGETS

    pubsub_flags = given_flags(given, "keys", "attrs", "exactly_once", "modack") | dict(given.set)
    if given.library:
        if given.features or given.push or pubsub_flags:
            parser.error("--library runs plain workloads: no --features, --push or Pub/Sub flags")
        if set(given.workloads or []) - set(_LIBRARY_CHOICES):
            parser.error(f"--library takes these workloads only: {', '.join(_LIBRARY_CHOICES)}")
        given.workloads = given.workloads or _LIBRARY_CHOICES
        peers = given.targets or [name for name in TARGETS if name != EMULATOR]
        given.targets = [TIDINGS, *(name for name in peers if name != TIDINGS)]
    elif COMMANDS in (given.workloads or []):
        parser.error(f"the workload {COMMANDS} needs --library")

    return Arguments(
        workloads=given.workloads or (list(FEATURES) if given.features else _PULL_WORKLOADS),
        targets=given.targets or ([TIDINGS] if given.features else list(TARGETS)),
        features=given.features,
        secured=given.secured,
        library=given.library,
        runs=given.runs,
        timeout_seconds=given.timeout,
        json=given.json,
        list_targets=given.list_targets,
        common_flags=given_flags(given, "seconds", "count"),
        pubsub_flags=pubsub_flags,
    )


def add_run_flags(
    parser: argparse.ArgumentParser, default_seconds: str, timeout: int = 300
) -> None:
    """The flags that every kind of comparison has."""
    add = parser.add_argument
    add("--runs", type=_positive, default=1, help="runs of each; medians are shown (default 1)")
    add("--seconds", type=float, help=f"longest time to publish (default {default_seconds})")
    add("--count", type=int, help="most messages to publish")
    add("--timeout", type=float, default=timeout, help=f"seconds until one run fails ({timeout})")
    add("--list-targets", action="store_true", help="print the selected targets and exit")


def given_flags(given: argparse.Namespace, *names: str) -> Flags:
    """Those of the named flags that were given, for a driver."""
    return {name.replace("_", "-"): value for name in names if (value := getattr(given, name))}


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/compare",
        allow_abbrev=False,  # scripts/compare looks for --library by its full name.
        description="Runs workloads against Tidings and its peers on loopback, and compares them.",
        epilog="More kinds of comparison, each with its own --help: scripts/compare matrix, "
        "backlog, chart, cluster and database. "
        "`python3 -m tests.bench` takes the same flags, but installs and builds nothing. "
        "TIDINGSD, TIDINGS, PUBSUB_EMULATOR, NATS_SERVER, REDIS_SERVER, VALKEY_SERVER and "
        "RABBITMQ_SERVER name other programs to run, and LOAD_DRIVERS another folder of drivers. "
        "Data goes under TMPDIR: use a real disk with 5 GB free.",
    )
    add = parser.add_argument
    workloads = [*_PULL_WORKLOADS, *RECORD_WORKLOADS, SINGLE_1000, COMMANDS]
    add("--workloads", type=list_of(workloads), metavar="A,B", help=any_of(workloads))
    add("--targets", type=list_of(TARGETS), metavar="A,B", help=any_of(TARGETS))
    add("--features", action="store_true", help="Tidings alone: each feature against plain")
    add("--secured", action="store_true", help="of the features, only TLS, IAM and encryption")
    add("--library", action="store_true", help="the client library and the command, against others")
    add("--push", action="store_true", help="Tidings and the emulator push to an HTTP endpoint")
    add_run_flags(parser, default_seconds="5; backlog 30")
    add("--json", action="store_true", help="print JSON, with every run, in place of the tables")

    add = parser.add_argument_group(
        "for tidings and emulator only; other targets run the plain workload"
    ).add_argument
    add("--keys", type=int, help="ordering keys; order is verified")
    add("--attrs", type=int, help="attributes on each message")
    add("--exactly-once", action="store_true", help="exactly-once subscriptions")
    add("--modack", action="store_true", help="a ModifyAckDeadline before each Acknowledge")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="FLAG=VALUE",
        help="any flag in `load-pubsub --help`, such as inflight=32 or filter=true",
    )
    return parser


def any_of(choices: Collection[str]) -> str:
    return f"any of {', '.join(choices)} (default all)"


def list_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        for name in names:
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return names

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _assignment(text: str) -> tuple[str, str]:
    flag, _, value = text.partition("=")
    if not flag or not value:
        raise argparse.ArgumentTypeError(f"{text!r} is not FLAG=VALUE")
    return flag.replace("_", "-"), value
