"""Times `tidings publish` and `tidings pull` on short lines."""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from .drive import Metrics
from .errors import BenchError
from .programs import find_command
from .servers import HOST, Tidings

_LINES = 3_000_000
_NOWHERE = Path(os.devnull)


def measure_commands(lines: int, runs: int, timeout_seconds: float) -> dict[str, list[Metrics]]:
    """The runs of each command. With `lines` 0, each moves a few million."""
    results = [_run(lines or _LINES, time.monotonic() + timeout_seconds) for _ in range(runs)]
    return {name: [result[name] for result in results] for name in results[0]}


def _run(lines: int, deadline: float) -> dict[str, Metrics]:
    with tempfile.TemporaryDirectory(prefix="tidings-bench-") as scratch:
        sent, received = Path(scratch, "sent"), Path(scratch, "received")
        sent.write_text("".join(f"order {number:09} is paid\n" for number in range(lines)))
        server = Tidings(Path(scratch), {})

        def tidings(*words: str, source: Path = _NOWHERE, sink: Path = _NOWHERE) -> Metrics:
            argv = [
                str(find_command()),
                *words,
                f"--endpoint={HOST}:{server.port}",
                "--project=load",
            ]
            cpu_before, started = _cpu_of_children(), time.monotonic()
            with source.open() as stdin, sink.open("w") as stdout:
                try:
                    subprocess.run(
                        argv,
                        stdin=stdin,
                        stdout=stdout,
                        stderr=subprocess.PIPE,
                        text=True,
                        timeout=deadline - started,
                        check=True,
                    )
                except subprocess.CalledProcessError as error:
                    raise BenchError(error.stderr.strip() or str(error)) from None
                except subprocess.TimeoutExpired as error:
                    raise BenchError(str(error)) from None
            return {
                "msg_s": lines / (time.monotonic() - started),
                "msg_cpu_s": lines / (_cpu_of_children() - cpu_before),
                "messages": lines,
            }

        try:
            server.start(deadline)
            tidings("topics", "create", "lines")
            tidings("subscriptions", "create", "reader", "--topic=lines")
            published = tidings("publish", "lines", source=sent)
            pulled = tidings("pull", "reader", f"--count={lines}", sink=received)
        finally:
            server.processes.kill()
        if sorted(received.read_text().splitlines()) != sent.read_text().splitlines():
            raise BenchError("tidings pull did not write the lines that were published")
    return {"tidings publish": published, "tidings pull": pulled}


def _cpu_of_children() -> float:
    """Of those that have ended, so not of the server."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
