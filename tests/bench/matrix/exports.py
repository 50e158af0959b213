"""Empties a backlog by streaming pull, or by making its subscription an export."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .. import rest
from ..drive import Metrics, drive
from ..errors import BenchError
from ..measure import running
from ..servers import Server, Tidings
from ..stores import Postgres
from ..workloads import Flags
from .procedures import fill

_SUBSCRIPTION = "/v1/projects/load/subscriptions/load-sub0"
_POLL_SECONDS = 0.01
_LONGEST_ACK_SECONDS = 600  # It must be longer than a file may stay open.
_LEAST_FILE_MESSAGES = 1000


class _ToFiles(Tidings):
    def bytes_in_files(self) -> int:
        return sum(path.stat().st_size for path in self._bucket().rglob("*") if path.is_file())

    def _bucket(self) -> Path:
        return self._directory / "bucket"

    def _launch(self, deadline: float) -> None:
        self._bucket().mkdir()
        mapping = {"projects": ["load"], "directory": str(self._bucket())}
        file = self._write("destinations", json.dumps({"buckets": {"load": mapping}}))
        self._spawn_broker("--data-dir", self._data, "--destinations", file)


class _ToTables(Tidings):
    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        super().__init__(directory, environment)
        self.database = self._add_dependency(Postgres)

    def _launch(self, deadline: float) -> None:
        mapping = {"projects": ["load"], "connection": self.database.url()}
        file = self._write("destinations", json.dumps({"datasets": {"load.load": mapping}}))
        Path(file).chmod(0o600)
        self._spawn_broker("--data-dir", self._data, "--destinations", file)


def _seconds_to_export(server: Server, field: str, config: object, deadline: float) -> float:
    fields = {field: config, "ackDeadlineSeconds": _LONGEST_ACK_SECONDS}
    started = time.monotonic()
    patch = {"subscription": fields, "updateMask": ",".join(fields)}
    rest.call(server.port, "PATCH", _SUBSCRIPTION, patch)
    while time.monotonic() < deadline:
        statistics = rest.call(server.port, "GET", f"{_SUBSCRIPTION}:statistics")
        if "lastDeliveryError" in statistics:
            raise BenchError(f"the export failed: {statistics['lastDeliveryError']}")
        if "backlogMessages" not in statistics:
            return time.monotonic() - started
        time.sleep(_POLL_SECONDS)
    raise BenchError("the export did not end in time")


def _pull(flags: Flags, deadline: float) -> Metrics:
    with running(Tidings, {}, deadline) as server:
        return drive(server, fill(server, flags, deadline)[1], deadline)


def _to_files(flags: Flags, deadline: float) -> Metrics:
    with running(_ToFiles, {}, deadline) as server:
        count = int(fill(server, flags, deadline)[0]["published"])
        if count < _LEAST_FILE_MESSAGES:
            raise BenchError(f"a file closes by its count only from {_LEAST_FILE_MESSAGES} on")
        config = {"bucket": "load", "maxMessages": count, "avroConfig": {}}
        seconds = _seconds_to_export(server, "cloudStorageConfig", config, deadline)
        if server.bytes_in_files() < count * int(flags["size"]):
            raise BenchError("the files are too small to hold the messages")
    return {"msg_s": count / seconds}


def _to_table(flags: Flags, deadline: float) -> Metrics:
    with running(_ToTables, {}, deadline) as server:
        server.database.numbers("CREATE TABLE load (data bytea); SELECT 0")
        count = int(fill(server, flags, deadline)[0]["published"])
        config = {"table": "load.load.load"}
        seconds = _seconds_to_export(server, "bigqueryConfig", config, deadline)
        if server.database.numbers("SELECT count(*) FROM load") != [count]:
            raise BenchError("the table does not have a row for each message")
    return {"msg_s": count / seconds}


class Export(NamedTuple):
    measure: Callable[[Flags, float], Metrics]
    messages: int


PULLED = "drain"
EXPORTS = {
    PULLED: Export(_pull, 10_000_000),
    "file-export": Export(_to_files, 10_000_000),
    "table-export": Export(_to_table, 2_000_000),
}
