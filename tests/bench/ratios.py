"""How Tidings stands against its peers, and its features against its plain rate."""

from dataclasses import dataclass

from .drive import Metrics
from .servers import EMULATOR, TARGETS, TIDINGS
from .workloads import GOOGLE_CLIENT, LIBRARY, PLAIN, RAW_DRIVER

RIVALS = {
    "best peer": [name for name in TARGETS if name != TIDINGS],
    "best peer that syncs": [name for name in TARGETS if name != TIDINGS and TARGETS[name].syncs],
    "emulator": [EMULATOR],
}

LIBRARY_RIVALS = {
    RAW_DRIVER: [RAW_DRIVER],
    GOOGLE_CLIENT: [GOOGLE_CLIENT],
    "best peer": RIVALS["best peer"],
}

_HEADLINE_METRICS = {"latency": ["p50_ms", "p99_ms"], "backlog": ["restart_s"]}


@dataclass(frozen=True)
class Ratio:
    peer: str
    times_better: float  # Above 1, Tidings is ahead.


def contenders(medians: dict[str, Metrics]) -> tuple[str, dict[str, list[str]]]:
    """The row that stands for Tidings, and its rivals."""
    return (LIBRARY, LIBRARY_RIVALS) if LIBRARY in medians else (TIDINGS, RIVALS)


def compare(workload: str, medians: dict[str, Metrics]) -> dict[str, dict[str, Ratio]]:
    """Tidings' ratios by headline metric, then by rival. Rivals that did not run are left out."""
    ours, rivals = contenders(medians)
    if ours not in medians:
        return {}
    return {
        metric: {
            rival: ratio
            for rival, peers in rivals.items()
            if (ratio := _against_best(ours, peers, metric, medians))
        }
        for metric in _HEADLINE_METRICS.get(workload, ["msg_s"])
    }


def with_share_of_plain(medians: dict[str, Metrics]) -> dict[str, Metrics]:
    return {
        feature: {**metrics, "share": metrics["msg_s"] / medians[PLAIN]["msg_s"]}
        for feature, metrics in medians.items()
    }


def _against_best(
    ours: str, peers: list[str], metric: str, medians: dict[str, Metrics]
) -> Ratio | None:
    def score(target: str) -> float:
        value = medians[target][metric]
        return value if metric == "msg_s" else 1 / value

    best = max((peer for peer in peers if metric in medians.get(peer, {})), key=score, default=None)
    return Ratio(best, score(ours) / score(best)) if best else None
