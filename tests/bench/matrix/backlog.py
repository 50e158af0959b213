"""Fills Tidings with a backlog of 20 GB over 50 topics, and drains it from a cold start."""

import argparse
import shutil
import tempfile
from functools import partial

from ..drive import Metrics
from ..errors import BenchError, run_to_the_end
from ..measure import Case, run_case
from ..servers import TIDINGS
from ..workloads import WORKLOADS, Flags
from . import procedures, runner
from .lab import Lab
from .outcomes import RATE, Outcome
from .shapes import BASE

_SHAPE: Flags = WORKLOADS[BASE] | {"topics": 50, "window": 2000}
_LEAST_SHARE_OF_LIVE = 0.5
_MOST_WRITTEN = 3  # Times the payload.
_ROOM_NEEDED = 1.5  # Likewise.


def _backlog(given: argparse.Namespace, lab: Lab) -> Metrics:
    count = int(given.gigabytes * 1e9 / int(_SHAPE["size"]))
    flags = lab.limited(_SHAPE | {"count": count, "seconds": given.timeout})
    needed = _ROOM_NEEDED * int(flags["count"]) * int(flags["size"])
    if shutil.disk_usage(tempfile.gettempdir()).free < needed:
        raise BenchError(f"this needs {needed / 1e9:.0f} GB free; free some, or set TMPDIR")
    return lab.once("deep-backlog", TIDINGS, partial(procedures.deep_backlog, flags))


def _rate(metric: str, given: argparse.Namespace, lab: Lab) -> Outcome:
    case = Case(TIDINGS, lab.limited(_SHAPE))
    live = lab.once("topics-50", TIDINGS, partial(run_case, BASE, case))
    backlog = _backlog(given, lab)
    note = f"{backlog['payload_gb']:.3g} GB, in at most {backlog['peak_rss_mib']:,.0f} MiB."
    return Outcome(
        backlog[metric], live["msg_s"], "our live rate", RATE, _LEAST_SHARE_OF_LIVE, note
    )


def _writes(given: argparse.Namespace, lab: Lab) -> Outcome:
    backlog = _backlog(given, lab)
    written, payload = backlog["written_gb"], backlog["payload_gb"]
    return Outcome(written, payload, "the payload", "GB written", 1 / _MOST_WRITTEN)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/compare backlog", description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=20, help="of payload (default 20)")
    runner.add_flags(parser, timeout=1800)
    given = parser.parse_args()
    if given.list_targets:
        print(TIDINGS)
        return
    run_to_the_end(
        lambda: runner.run_cells(
            {
                "deep-backlog/fill": partial(_rate, "publish_msg_s", given),
                "deep-backlog/drain": partial(_rate, "msg_s", given),
                "deep-backlog/writes": partial(_writes, given),
            },
            given,
            peers=[],
        )
    )


if __name__ == "__main__":
    main()
