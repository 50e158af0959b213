"""Runs a driver once, and adds to its result what the load cost the server."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable

from .errors import BenchError
from .programs import find_driver
from .servers import Server
from .workloads import Flags

Metrics = dict[str, float]


def drive(
    server: Server,
    flags: Flags,
    deadline: float,
    meanwhile: Callable[[], None] | None = None,
    driver_name: str | None = None,
) -> Metrics:
    """The server's costs count from the end of the driver's setting up, or from `meanwhile`."""
    flags = {**flags, **server.driver_flags(), "timeout": max(deadline - time.monotonic(), 0.1)}
    argv = [str(find_driver(driver_name or server.protocol))]
    argv += [f"--{name}={value}" for name, value in flags.items() if value is not False]
    before, result = server.counters(), b""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as complaints,
        subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=complaints) as driver,
    ):
        try:
            if meanwhile:
                meanwhile()
            for result in driver.stdout or ():
                if result == b"\n" and not meanwhile:
                    before = server.counters()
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


def spent_since(before: Metrics, server: Server) -> Metrics:
    return {name: total - before[name] for name, total in server.counters().items()}
