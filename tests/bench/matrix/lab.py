"""Takes the measurements that cells ask for, each once."""

import base64
import os
import sys
import time
from collections.abc import Callable

from .. import texts
from ..commands import publish_and_pull
from ..drive import Metrics
from ..errors import BenchError
from ..measure import Case, run_case, running
from ..servers import EMULATOR, TARGETS, TIDINGS
from ..workloads import WORKLOADS, Flags, tuned
from . import procedures
from .exports import EXPORTS
from .shapes import BASE, FEATURES, GRPC, INTERFACES, SHAPES

# Which is faster depends on the load, so a shape that NATS was not tuned for gets both.
_NATS_ENVIRONMENTS = {"nats, one core": {"GOMAXPROCS": "1"}, "nats, all cores": {"GOGC": "400"}}


class Lab:
    """One pass over the matrix. A measurement that fails raises BenchError each time."""

    def __init__(
        self, seconds: float, most_messages: int | None, peers: list[str], timeout_seconds: float
    ) -> None:
        self.measurements: dict[str, Metrics] = {}  # By "LOAD on TARGET".
        self._failures: dict[str, BenchError] = {}
        self._seconds = seconds
        self._most_messages = most_messages
        self._peers = peers
        self._timeout_seconds = timeout_seconds

    def shape(self, name: str, target: str = TIDINGS) -> Metrics:
        """`target` is one of those that rivals() returns, or Tidings."""
        shape, program = SHAPES[name], target.partition(",")[0]
        flags = self.limited(shape.flags_for(program))
        if name == "cold":
            return self._cold(name, program, flags, self.limited(tuned(program, "latency")[0]))
        case = Case(program, flags, environment=_NATS_ENVIRONMENTS.get(target))
        return self.once(name, target, lambda deadline: run_case(shape.like, case, deadline))

    def rivals(self, name: str, only_syncing: bool = False) -> list[str]:
        """The peers to run a shape on. The emulator is far behind the others, and left out."""
        peers = [peer for peer in self._peers if peer != EMULATOR]
        peers = [peer for peer in peers if peer != "rabbit" or SHAPES[name].suits_rabbit]
        peers = [peer for peer in peers if TARGETS[peer].syncs or not only_syncing]
        if "nats" in peers and name not in (*WORKLOADS, "cold"):
            return [*_NATS_ENVIRONMENTS, *(peer for peer in peers if peer != "nats")]
        return peers

    def emulator(self) -> list[str]:
        return [EMULATOR] if EMULATOR in self._peers else []

    def feature(self, name: str, interface_name: str, target: str = TIDINGS) -> Metrics:
        if (name, interface_name) == ("plain", GRPC):
            return self.shape(BASE, target)
        feature, interface = FEATURES[name], INTERFACES[interface_name]
        flags = self.limited(tuned(target, feature.like)[0] | feature.flags | interface.flags)
        server = feature.server if target == TIDINGS else None

        def measure(deadline: float) -> Metrics:
            if interface.driver:
                case = Case(target, flags, interface.driver, server)
                return run_case(feature.like, case, deadline)
            with running(feature.server, {}, deadline) as broker:
                steps = publish_and_pull(broker, _lines(flags), flags, deadline)
                broker.check()
            return {"msg_s": 1 / sum(1 / step["msg_s"] for step in steps.values())}

        return self.once(f"{name}/{interface_name}", target, measure)

    def at_half_rate(self, beside_a_drain: bool) -> Metrics:
        """`medium` in an open loop, at half the rate that it reaches in a closed one."""
        live = self.limited(WORKLOADS[BASE] | {"rate": self.shape(BASE)["msg_s"] / 2})
        if beside_a_drain:
            cold = self.limited(SHAPES["cold"].flags_for(TIDINGS) | {"count": 3_000_000})
            return self._cold("half-rate-cold", TIDINGS, cold, live)
        case = Case(TIDINGS, live)
        return self.once("half-rate", TIDINGS, lambda deadline: run_case(BASE, case, deadline))

    def export(self, kind: str) -> Metrics:
        flags = self.limited(WORKLOADS["backlog"] | {"count": EXPORTS[kind].messages})
        return self.once(kind, TIDINGS, lambda deadline: EXPORTS[kind].measure(flags, deadline))

    def disk(self) -> Metrics:
        return self.once("synced writes", "disk", lambda _: procedures.disk(self._seconds))

    def once(self, load: str, target: str, measure: Callable[[float], Metrics]) -> Metrics:
        """`measure` is given its deadline."""
        name = f"{load} on {target}"
        if name not in self.measurements and name not in self._failures:
            print(name, end="", file=sys.stderr, flush=True)
            started = time.monotonic()
            try:
                self.measurements[name] = measure(started + self._timeout_seconds)
            except BenchError as error:
                self._failures[name] = BenchError(f"{name}: {error}")
            print(f": {time.monotonic() - started:.0f} s", file=sys.stderr)
        if name in self._failures:
            raise self._failures[name]
        return self.measurements[name]

    def limited(self, flags: Flags) -> Flags:
        """With the command line's limits. A backlog keeps its own time to fill."""
        count = int(flags["count"])
        return {
            "seconds": self._seconds,
            **flags,
            "count": min(count, self._most_messages or count),
        }

    def _cold(self, load: str, target: str, cold: Flags, live: Flags) -> Metrics:
        return self.once(
            load, target, lambda deadline: procedures.cold_drain(target, cold, live, deadline)
        )


def _lines(flags: Flags) -> list[str]:
    opening, ending = texts.wrapping(flags)
    noise_bytes = int(flags["size"]) * 3 // 4
    return [
        opening + base64.b64encode(os.urandom(noise_bytes)).decode() + ending
        for _ in range(int(flags["count"]))
    ]
