"""The loads of the matrix. Each differs in one thing from `medium`, or is a workload as it is."""

from dataclasses import dataclass, field

from ..clusters import Forwarding, OnPostgres
from ..drive import NODE
from ..servers import SecuredTidings, Server, Tidings
from ..workloads import PUSH, WORKLOADS, Flags, tuned

BASE = "medium"


@dataclass(frozen=True)
class Shape:
    like: str = BASE  # The nearest workload, whose flags and tuning each target starts from.
    flags: Flags = field(default_factory=dict)
    windows: float = 1  # Scales each target's tuned window and lag, so that they hold like bytes.
    # RabbitMQ is slow to set up 100 quorum queues, and far behind the other peers with 10. Nor does
    # it always recover from a kill.
    suits_rabbit: bool = True

    def flags_for(self, target: str) -> Flags:
        flags, _ = tuned(target, self.like)
        for name in flags.keys() & {"window", "max-lag"}:
            flags[name] = round(int(flags[name]) * self.windows)
        return flags | self.flags


_HUGE: Flags = {"batch": 1, "inflight": 16}
_LONG_FILL: Flags = {"seconds": 120}

SHAPES: dict[str, Shape] = {
    **{name: Shape(name) for name in ("small", BASE, "large", "single", "fanout", "latency", PUSH)},
    "size-10B": Shape(flags={"size": 10, "count": 20_000_000}),
    "size-10KiB": Shape(flags={"size": 10 << 10, "count": 400_000}, windows=0.25),
    "size-1MB": Shape("large", {**_HUGE, "size": 1_000_000, "count": 4000}, windows=0.1),
    "size-10MB": Shape("large", {**_HUGE, "size": 10_000_000, "count": 400}, windows=0.02),
    "size-mixed": Shape(flags={"size": 1 << 20, "mixed": True, "count": 600_000}, windows=0.25),
    "batch-10": Shape(flags={"batch": 10, "inflight": 256}),
    "batch-1000": Shape(flags={"batch": 1000, "inflight": 16}),
    **{f"topics-{n}": Shape(flags={"topics": n}, suits_rabbit=n < 100) for n in (10, 100, 1000)},
    "subs-100": Shape("fanout", {"subs": 100, "count": 300_000}, windows=0.2, suits_rabbit=False),
    "subs-1000": Shape("fanout", {"subs": 1000, "count": 30_000}, windows=0.04, suits_rabbit=False),
    **{f"keys-{n}": Shape(flags={"keys": n}) for n in (10, 100, 1000, 10_000)},
    "unary-pull": Shape(flags={"unary-pull": True, "streams": 8}),
    "random-acks": Shape(flags={"shuffle-acks": True}),
    "backlog": Shape("backlog", suits_rabbit=False),
    "backlog-20M": Shape("backlog", {**_LONG_FILL, "count": 20_000_000}),
    "cold": Shape(
        "backlog",
        {**_LONG_FILL, **WORKLOADS[BASE], "count": 1_000_000},
        suits_rabbit=False,
    ),
}


@dataclass(frozen=True)
class Feature:
    flags: Flags = field(default_factory=dict)
    least_share: float | None = None  # Of `plain`, through raw gRPC.
    plain: str = "plain"  # The feature that it is compared with.
    like: str = BASE
    server: type[Server] = Tidings


_RECORDS = "avro-json"

FEATURES: dict[str, Feature] = {
    "plain": Feature(),
    "attributes": Feature({"attrs": 3}),
    "ordering": Feature({"keys": 1000}, 0.6),
    "exactly-once": Feature({"exactly-once": True}, 0.6),
    "filter": Feature({"filter": True}, 0.6),
    "records": Feature(like=_RECORDS),
    "schema": Feature({"validate": True}, 0.25, plain="records", like=_RECORDS),
    "transform": Feature({"transform": True}, plain="records", like=_RECORDS),
    "secured": Feature(least_share=0.7, server=SecuredTidings),
    "cluster": Feature(least_share=0.25, server=OnPostgres),
    "forwarded": Feature(least_share=0.6, plain="cluster", server=Forwarding),
}


@dataclass(frozen=True)
class Interface:
    driver: str | None  # None is the command, which has no driver.
    flags: Flags = field(default_factory=dict)


GRPC = "grpc"
REST = "rest"
REST_PUBLISH = "rest-publish"
LIBRARY = "library"
CLI = "cli"

INTERFACES: dict[str, Interface] = {
    GRPC: Interface("pubsub"),
    REST: Interface("pubsub", {"rest": True, "rest-pull": True}),
    REST_PUBLISH: Interface("pubsub", {"rest": True}),
    LIBRARY: Interface("library"),
    NODE: Interface(NODE),
    CLI: Interface(None, {"count": 300_000}),
}
