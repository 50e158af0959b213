"""The cells of the matrix: what each is compared with, and its target."""

import dataclasses
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from ..drive import NODE, Metrics
from ..errors import BenchError
from ..workloads import PUSH
from .exports import PULLED
from .lab import Lab
from .outcomes import RATE, Outcome
from .shapes import BASE, CLI, FEATURES, GRPC, LIBRARY, REST, REST_PUBLISH, SHAPES

Cell = Callable[[Lab], Outcome]

_UNITS = {"msg_s": RATE, "p50_ms": "ms", "p99_ms": "ms", "server_us": "CPU µs/msg"}

_OTHER_SHAPES_TARGET = 2
_LARGE_TARGET = 1.25
_LARGE_SHARE_OF_DISK = 0.8
_MOST_P99_GROWTH = 5
_MOST_COST_GROWTH = 1.5

# Each has ten times the topics, subscriptions, keys or backlog of the one before.
_TENFOLD_STEPS = [
    [BASE, "topics-10", "topics-100", "topics-1000"],
    [BASE, "fanout", "subs-100", "subs-1000"],
    ["keys-10", "keys-100", "keys-1000", "keys-10000"],
    ["backlog", "backlog-20M"],
]


def _against(
    ours: Metrics, name: str, reference: Metrics, target: float | None, metric: str = "msg_s"
) -> Outcome:
    return Outcome(ours[metric], reference[metric], name, _UNITS[metric], target)


def _against_best(
    ours: Metrics,
    peers: list[str],
    measure: Callable[[str], Metrics],
    target: float,
    metric: str = "msg_s",
) -> Outcome:
    """A peer that fails is left out, and the note says so."""
    outcomes, failures = [], []
    for peer in peers:
        try:
            outcomes.append(_against(ours, peer, measure(peer), target, metric))
        except BenchError as error:
            failures.append(f"Left out {error}")
    if not outcomes:
        raise BenchError(" ".join(failures) or "its peer is not among --peers")
    return dataclasses.replace(min(outcomes, key=lambda o: o.ratio), note=" ".join(failures))


def _shape(name: str, target: float, lab: Lab, peers_run: str | None = None) -> Outcome:
    theirs = peers_run or name
    return _against_best(lab.shape(name), lab.rivals(theirs), partial(lab.shape, theirs), target)


def _large_shape(name: str, lab: Lab) -> Outcome:
    outcome = _shape(name, _LARGE_TARGET, lab)
    share = outcome.ours * int(SHAPES[name].flags_for("")["size"]) / lab.disk()["bytes_s"]
    note = f"{share:.0%} of the disk's synced write rate; {_LARGE_SHARE_OF_DISK:.0%} also meets it."
    return dataclasses.replace(
        outcome, note=f"{note} {outcome.note}".strip(), met_otherwise=share >= _LARGE_SHARE_OF_DISK
    )


def _against_emulator(name: str, target: float, lab: Lab) -> Outcome:
    return _against_best(lab.shape(name), lab.emulator(), partial(lab.shape, name), target)


def _latency(metric: str, lab: Lab) -> Outcome:
    peers = lab.rivals("latency", only_syncing=True)
    return _against_best(lab.shape("latency"), peers, partial(lab.shape, "latency"), 1, metric)


def _loaded_latency(beside_a_drain: bool, lab: Lab) -> Outcome:
    ours, unloaded = lab.at_half_rate(beside_a_drain), lab.shape("latency")
    outcome = _against(ours, "our p99 at 2,000 msg/s", unloaded, 1 / _MOST_P99_GROWTH, "p99_ms")
    if not beside_a_drain:
        return outcome
    note = f"The drain took {ours['drain_s']:.1f} s, and the live load {ours['seconds']:.1f} s."
    return dataclasses.replace(outcome, note=note)


def _cost(smaller: str, larger: str, lab: Lab) -> Outcome:
    least = 1 / _MOST_COST_GROWTH
    return _against(lab.shape(larger), f"our {smaller}", lab.shape(smaller), least, "server_us")


def _feature(name: str, interface: str, lab: Lab) -> Outcome:
    feature = FEATURES[name]
    plain, ours = lab.feature(feature.plain, interface), lab.feature(name, interface)
    target = feature.least_share if interface == GRPC else None
    return _against(ours, f"our {feature.plain}/{interface}", plain, target)


def _interface(name: str, target: float | None, lab: Lab) -> Outcome:
    return _against(lab.feature("plain", name), f"our plain/{GRPC}", lab.shape(BASE), target)


def _library(lab: Lab) -> Outcome:
    ours, peers = lab.feature("plain", LIBRARY), lab.rivals(BASE)
    return _against_best(ours, peers, partial(lab.shape, BASE), _OTHER_SHAPES_TARGET)


def _node(lab: Lab) -> Outcome:
    plain = partial(lab.feature, "plain", NODE)
    return _against_best(plain(), lab.emulator(), plain, _OTHER_SHAPES_TARGET)


def _export(kind: str, target: float | None, lab: Lab) -> Outcome:
    return _against(lab.export(kind), "our streaming drain", lab.export(PULLED), target)


def _shape_cells() -> dict[str, Cell]:
    others = ["size-10B", "size-10KiB", "size-mixed", "batch-10", "batch-1000", "topics-10"]
    others += ["topics-100", "topics-1000", "subs-100", "subs-1000", "backlog", "cold"]
    targets = {"small": 10, BASE: 3, "fanout": 4} | dict.fromkeys(others, _OTHER_SHAPES_TARGET)
    return {
        **{name: partial(_shape, name, target) for name, target in targets.items()},
        **{name: partial(_large_shape, name) for name in ("large", "size-1MB", "size-10MB")},
        "single": partial(_against_emulator, "single", 2),
        # The peers receive and ack in the way that suits them best.
        **{
            name: partial(_shape, name, _OTHER_SHAPES_TARGET, peers_run=BASE)
            for name in ("unary-pull", "random-acks")
        },
    }


def _feature_cells(interface: str) -> dict[str, Cell]:
    names = [name for name in FEATURES if name not in ("plain", "records")]
    if interface == REST:
        names.remove("secured")  # The driver's HTTP has no TLS.
    return {f"{name}/{interface}": partial(_feature, name, interface) for name in names}


# In the order of a run, which keeps a cell close in time to its reference.
CELLS: dict[str, Cell] = {
    **_feature_cells(GRPC),
    f"plain/{REST_PUBLISH}": partial(_interface, REST_PUBLISH, 0.5),
    f"plain/{REST}": partial(_interface, REST, None),
    **_feature_cells(REST),
    f"plain/{LIBRARY}": _library,
    **_feature_cells(LIBRARY),
    f"plain/{NODE}": _node,
    **_feature_cells(NODE),
    f"plain/{CLI}": partial(_interface, CLI, None),
    **_feature_cells(CLI),
    f"sink/{PUSH}": partial(_against_emulator, PUSH, 10),
    "sink/file-export": partial(_export, "file-export", 0.8),
    "sink/table-export": partial(_export, "table-export", None),
    **{f"shape/{name}": cell for name, cell in _shape_cells().items()},
    "latency/p50": partial(_latency, "p50_ms"),
    "latency/p99": partial(_latency, "p99_ms"),
    "latency/half-rate": partial(_loaded_latency, False),
    "latency/half-rate-cold": partial(_loaded_latency, True),
    **{
        f"tenfold/{larger}": partial(_cost, smaller, larger)
        for steps in _TENFOLD_STEPS
        for smaller, larger in pairwise(steps)
    },
}
