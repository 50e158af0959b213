"""Runs a driver once, and adds to its result what the load cost the server."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from . import texts
from .errors import BenchError
from .programs import find_driver, find_program
from .servers import Server
from .workloads import Flags

Metrics = dict[str, float]

NODE = "node"
_NODE_DRIVER = Path(__file__).parent / "drivers/node/main.js"


def drive(
    server: Server,
    flags: Flags,
    deadline: float,
    meanwhile: Callable[[], None] | None = None,
    driver_name: str | None = None,
    on_start: Callable[[], object] | None = None,
) -> Metrics:
    """The server's costs count from the end of the driver's setting up, or from `meanwhile`."""
    if driver_name == NODE:
        set_up(server, flags, deadline)
    flags = flags | {"await-go": not meanwhile}
    argv = _command_line(driver_name or server.protocol, server, flags, deadline)
    before, result = server.counters(), b""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as complaints,
        subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints
        ) as driver,
    ):
        try:
            if meanwhile:
                meanwhile()
            assert driver.stdin and driver.stdout
            for result in driver.stdout:
                if result == b"ready\n":
                    before = server.counters()
                    driver.stdin.close()
                    if on_start:
                        on_start()
            driver.wait()
        finally:
            driver.kill()
        server.processes.check_alive()
        if driver.returncode != 0:
            complaints.seek(0)
            raise BenchError(
                complaints.read().strip() or f"the driver exited with {driver.returncode}"
            )
    spent = spent_since(before, server)
    server.check()
    metrics: Metrics = json.loads(result)
    metrics |= {name: spent[name] / metrics["messages"] for name in spent if name.endswith("_us")}
    if "commits" in spent:
        metrics["commits_s"] = spent["commits"] / metrics["seconds"]
        metrics["wal_per_byte"] = spent["wal_bytes"] / (metrics["published"] * int(flags["size"]))
    return {**metrics, "peak_rss_mib": server.processes.peak_rss_mib()}


def set_up(server: Server, flags: Flags, deadline: float) -> None:
    """Makes the topic `load` and its subscription `load-sub0`, with the features in `flags`."""
    argv = _command_line("pubsub", server, flags | {"setup-only": True}, deadline)
    outcome = subprocess.run(argv, capture_output=True, text=True)
    if outcome.returncode != 0:
        raise BenchError(outcome.stderr.strip())


def _command_line(driver: str, server: Server, flags: Flags, deadline: float) -> list[str]:
    flags = {**flags, **server.driver_flags(), "timeout": max(deadline - time.monotonic(), 0.1)}
    if driver == NODE:
        opening, ending = texts.wrapping(flags)
        message = {"opening": opening, "ending": ending, "attributes": texts.attributes(flags)}
        node = find_program("NODE", "node", "install Node.js")
        return [str(node), str(_NODE_DRIVER), json.dumps({**flags, **message})]
    given = (f"--{name}={value}" for name, value in flags.items() if value is not False)
    return [str(find_driver(driver)), *given]


def spent_since(before: Metrics, server: Server) -> Metrics:
    return {name: total - before[name] for name, total in server.counters().items()}
