"""Times `tidings publish` and `tidings pull`."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from . import texts
from .drive import Metrics, set_up
from .errors import BenchError
from .measure import running
from .programs import find_command
from .servers import HOST, Server, Tidings
from .workloads import Flags

_LINES = 3_000_000
_NOWHERE = Path(os.devnull)


def measure_commands(lines: int, runs: int, timeout_seconds: float) -> dict[str, list[Metrics]]:
    """The runs of each command, on short lines. With `lines` 0, each moves a few million."""
    results = []
    for _ in range(runs):
        deadline = time.monotonic() + timeout_seconds
        with running(Tidings, {}, deadline) as server:
            orders = (f"order {number:09} is paid" for number in range(lines or _LINES))
            results.append(publish_and_pull(server, orders, {}, deadline))
    return {name: [result[name] for result in results] for name in results[0]}


def publish_and_pull(
    server: Server, lines: Iterable[str], flags: Flags, deadline: float
) -> dict[str, Metrics]:
    """One command after the other, with the features in `flags`. With keys, all lines share one."""
    set_up(server, flags, deadline)
    publish = ["publish", "load", *(["--ordering-key=key0"] if "keys" in flags else [])]
    publish += [f"--attribute={key}={value}" for key, value in texts.attributes(flags).items()]
    with tempfile.TemporaryDirectory(prefix="tidings-bench-") as scratch:
        source, sink = Path(scratch, "sent"), Path(scratch, "received")
        sent = list(lines)
        source.write_text("".join(f"{line}\n" for line in sent))
        os.sync()
        pull = ["pull", "load-sub0", f"--count={len(sent)}"]
        results = {
            "tidings publish": _time(server, publish, len(sent), (source, _NOWHERE), deadline),
            "tidings pull": _time(server, pull, len(sent), (_NOWHERE, sink), deadline),
        }
        received = sink.read_text().splitlines()
    if received != sent and ("keys" in flags or sorted(received) != sorted(sent)):
        raise BenchError("tidings pull did not write the lines that were published")
    return results


def _time(
    server: Server, words: list[str], lines: int, files: tuple[Path, Path], deadline: float
) -> Metrics:
    login = server.driver_flags()
    argv = [str(find_command()), *words, f"--endpoint={HOST}:{login.pop('port')}", "--project=load"]
    argv += [f"--{name}={value}" for name, value in login.items()]
    cpu_before, started = _cpu_of_children(), time.monotonic()
    with files[0].open() as stdin, files[1].open("w") as stdout:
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


def _cpu_of_children() -> float:
    """Of those that have ended, so not of the server."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
