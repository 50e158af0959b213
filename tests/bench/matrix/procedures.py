"""The measurements that take more than one run of a driver, or none."""

import os
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor

from ..drive import Metrics, drive
from ..measure import running
from ..servers import TARGETS, Server, Tidings
from ..workloads import Flags, tuned

_SYNCED_BYTES = 16 << 20
_MOST_DISK_BYTES = 4 << 30
_QUIET_SECONDS = 2
_QUIET_BYTES = 1 << 20


def fill(server: Server, flags: Flags, deadline: float) -> tuple[Metrics, Flags]:
    """Publishes with no consumer. Returns the result, and the flags that drain the backlog."""
    filled = drive(server, flags | {"mode": "publish"}, deadline)
    return filled, flags | {"mode": "drain", "count": int(filled["published"])}


def cold_drain(target: str, cold: Flags, live: Flags, deadline: float) -> Metrics:
    """The drain's rate, and the latency of the live load, which has a topic of its own."""
    with running(TARGETS[target], tuned(target, "backlog")[1], deadline) as server:
        _, drain = fill(server, cold | {"name": "cold"}, deadline)
        server.restart_cold(deadline)
        with ThreadPoolExecutor() as pool:
            drains: list[Future[Metrics]] = []
            beside = drive(
                server,
                live,
                deadline,
                on_start=lambda: drains.append(pool.submit(drive, server, drain, deadline)),
            )
            drained = drains[0].result()
    return {
        "msg_s": drained["msg_s"],
        "drain_s": drained["seconds"],
        **{name: beside[name] for name in ("seconds", "p50_ms", "p99_ms")},
    }


def deep_backlog(flags: Flags, deadline: float) -> Metrics:
    """Fills Tidings, waits for the compactions that this causes, and drains it cold."""
    with running(Tidings, {}, deadline) as server:
        filled, drain = fill(server, flags, deadline)
        written, earlier = server.processes.written_bytes(), -_QUIET_BYTES
        while written - earlier >= _QUIET_BYTES and time.monotonic() < deadline:
            time.sleep(_QUIET_SECONDS)
            written, earlier = server.processes.written_bytes(), written
        server.restart_cold(deadline)
        drained = drive(server, drain, deadline)
    return {
        "publish_msg_s": filled["msg_s"],
        "msg_s": drained["msg_s"],
        "written_gb": written / 1e9,
        "payload_gb": filled["published"] * int(flags["size"]) / 1e9,
        "peak_rss_mib": max(filled["peak_rss_mib"], drained["peak_rss_mib"]),
    }


def disk(seconds: float) -> Metrics:
    """Appends to a file, and syncs each large write."""
    chunk = os.urandom(_SYNCED_BYTES)
    os.sync()
    with tempfile.TemporaryFile(buffering=0) as file:
        written, started = 0, time.monotonic()
        while written < _MOST_DISK_BYTES and time.monotonic() - started < seconds:
            written += file.write(chunk)
            os.fdatasync(file.fileno())
        return {"bytes_s": written / (time.monotonic() - started)}
