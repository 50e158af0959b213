"""Times `tidingsd --dev` and Google's emulator, in turns, from launch to the first served call."""

import argparse
import http.client
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from .errors import BenchError
from .servers import HOST, Emulator, Server, Tidings

_PATIENCE_SECONDS = 120
_LEAST_RATIO = 20


class DevTidings(Tidings):
    poll_seconds = 0.001

    def _launch(self, deadline: float) -> None:
        self._spawn_broker("--dev")


class WatchedEmulator(Emulator):
    poll_seconds = DevTidings.poll_seconds


class Start(NamedTuple):
    """Seconds from the launch."""

    listening: float
    served: float


def _create_topic(port: int) -> None:
    connection = http.client.HTTPConnection(HOST, port, timeout=_PATIENCE_SECONDS)
    connection.request(
        "PUT", "/v1/projects/shop/topics/orders", "{}", {"Content-Type": "application/json"}
    )
    answer = connection.getresponse().read()
    connection.close()
    if b"projects/shop/topics/orders" not in answer or b'"error"' in answer:
        raise BenchError(f"creating a topic gave {answer!r}")


def _time_start(kind: type[Server]) -> Start:
    with tempfile.TemporaryDirectory(prefix="tidings-startup-") as scratch:
        server = kind(Path(scratch), {})
        try:
            launch = time.monotonic()
            server.start(launch + _PATIENCE_SECONDS)
            listening = time.monotonic()
            _create_topic(server.port)
            return Start(listening - launch, time.monotonic() - launch)
        finally:
            server.processes.kill()


def _report(name: str, starts: list[Start]) -> Start:
    listening, served = zip(*starts, strict=True)
    median = Start(statistics.median(listening), statistics.median(served))
    print(
        f"{name:<22}listens after {median.listening * 1000:7.1f} ms, has served after "
        f"{median.served * 1000:7.1f} ms ({min(served) * 1000:.1f} to {max(served) * 1000:.1f})"
    )
    return median


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/startup-time",
        description=__doc__,
        epilog=f"It fails unless Tidings takes under 1/{_LEAST_RATIO} of the emulator's time. "
        "TIDINGSD and PUBSUB_EMULATOR name other programs.",
    )
    parser.add_argument("--runs", type=int, default=9, help="of each, after one that is not timed")
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be 1 or more")

    # Java's own defaults, as under gcloud. The time that gcloud itself takes is not counted.
    os.environ.setdefault("JAVA_OPTS", "")
    try:
        pairs = [(_time_start(DevTidings), _time_start(WatchedEmulator)) for _ in range(runs + 1)]
    except BenchError as error:
        sys.exit(f"startup-time: {error}")
    ours = _report("tidingsd --dev", [pair[0] for pair in pairs[1:]])
    theirs = _report(f"The emulator {Emulator.version()}", [pair[1] for pair in pairs[1:]])
    ratio = theirs.served / ours.served
    print(f"Tidings serves in 1/{ratio:.1f} of the emulator's time (medians of {runs}).")
    return 0 if ratio > _LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
