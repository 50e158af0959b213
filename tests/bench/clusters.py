"""Tidings on PostgreSQL, in the arrangements that are measured."""

from pathlib import Path
from typing import ClassVar

from . import rest
from .errors import BenchError
from .servers import HOST, Tidings, free_port
from .stores import Postgres, SeaweedFs


class OnPostgres(Tidings):
    """Brokers with a database of their own. The driver talks to the youngest."""

    brokers: ClassVar[int] = 1
    has_objects: ClassVar[bool] = False

    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        super().__init__(directory, environment)
        self.database = self._add_dependency(Postgres)
        self._objects = self._add_dependency(SeaweedFs) if self.has_objects else None

    def check(self) -> None:
        super().check()
        if len(found := self._topics_by_address()) != self.brokers:
            raise BenchError(f"the cluster has {len(found)} brokers, not {self.brokers}")

    def _launch(self, deadline: float) -> None:
        flags, credentials = ["--store", self.database.url()], {}
        if self._objects:
            flags += ["--blob-store", self._objects.url()]
            credentials = self._objects.credentials()
        for port in [*(free_port() for _ in range(self.brokers - 1)), self.port]:
            self._spawn(self.program(), *flags, "--listen", f"{HOST}:{port}", **credentials)
            self._await_port(port, deadline)

    def _topics_by_address(self) -> dict[str, list[str]]:
        status = rest.call(self.port, "GET", "/v1/cluster?withTopics=true")
        return {broker.get("address"): broker.get("topics", []) for broker in status["brokers"]}


class WithObjects(OnPostgres):
    has_objects = True


class Forwarding(OnPostgres):
    """For a load on one topic, which goes to the older broker."""

    brokers = 2

    def check(self) -> None:
        super().check()
        topics = self._topics_by_address()
        if topics.pop(f"{HOST}:{self.port}") or not any(topics.values()):
            raise BenchError("the other broker does not own every topic, so nothing was forwarded")


class ThreeBrokers(OnPostgres):
    brokers = 3
