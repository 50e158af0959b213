"""The servers that a cluster keeps its data in."""

import contextlib
import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path
from subprocess import PIPE

from . import rest
from .errors import BenchError
from .programs import BUILD, find_program
from .servers import HOST, INSTALL, Server, free_port

POSTGRES = "postgres"
SEAWEEDFS = "seaweedfs"


class Postgres(Server):
    """It syncs every commit, as by default."""

    SETTINGS = ("shared_buffers=1GB", "max_wal_size=4GB", "wal_buffers=64MB")

    # One for all queries: a new one each time would cost more CPU than an idle broker does.
    _session: subprocess.Popen[str] | None = None

    @classmethod
    def program(cls) -> Path:
        return find_program("POSTGRES", "/usr/lib/postgresql/15/bin/postgres", INSTALL)

    @classmethod
    def description(cls) -> str:
        return f"PostgreSQL {cls.version()} syncs every commit, with {', '.join(cls.SETTINGS)}."

    def url(self) -> str:
        return f"postgres://load@{HOST}:{self.port}/postgres?sslmode=disable"

    def counters(self) -> dict[str, float]:
        """Commits are the transactions that wrote, as each takes an id.

        pg_stat_database will not do: a connection may report to it ten seconds late.
        """
        cpu_us = self.processes.cpu_seconds() * 1e6
        commits, wal_bytes = self.numbers(
            "SELECT pg_snapshot_xmax(pg_current_snapshot()), pg_current_wal_insert_lsn() - '0/0'"
        )
        return {"database_us": cpu_us, "commits": commits, "wal_bytes": wal_bytes}

    def connections(self) -> int:
        return self.numbers(
            "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
        )[0]

    def stop(self) -> None:
        if self._session:
            self._session.kill()
            self._session.wait()
        self.processes.interrupt()  # Only a server that ends by itself frees its shared memory.
        super().stop()

    def _launch(self, deadline: float) -> None:
        as_its_user = self._give_up_root()
        initdb = ["--username=load", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        self._run(*as_its_user, self.program().with_name("initdb"), *initdb, self._data)
        place = (f"port={self.port}", f"listen_addresses={HOST}", "unix_socket_directories=")
        settings = (f"--{setting}" for setting in (*place, *self.SETTINGS))
        self._spawn(*as_its_user, self.program(), "-D", self._data, *settings)
        psql = [str(self.program().with_name("psql")), "-XAtq", "-vON_ERROR_STOP=1", self.url()]
        self._await("answer", lambda: self._run(*psql, "-c", "SELECT 1"), deadline)
        self._session = subprocess.Popen(psql, stdin=PIPE, stdout=PIPE, text=True)

    def _give_up_root(self) -> list[str]:
        """PostgreSQL refuses to run as root. Returns what to put before its commands."""
        if os.geteuid() != 0:
            return []
        if Path("/proc/self/uid_map").read_text().split()[2] == "1":  # Root of a namespace only.
            return ["unshare", "--map-user=nobody"]
        self._directory.parent.chmod(0o711)
        shutil.chown(self._data, "nobody")
        return ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]

    def numbers(self, query: str) -> list[int]:
        """The one row that a query returns."""
        assert self._session and self._session.stdin and self._session.stdout
        row = ""
        with contextlib.suppress(BrokenPipeError):
            print(f"{query};", file=self._session.stdin, flush=True)
            row = self._session.stdout.readline()
        if not row:
            raise BenchError(f"PostgreSQL did not answer {query}")
        return [int(value) for value in row.split("|")]


class SeaweedFs(Server):
    """An S3-compatible server with one bucket."""

    _BUCKET = "load"
    _KEY = "load"
    _SERVICES = ("master", "volume", "filer", "s3")

    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        super().__init__(directory, environment)
        self._ports = {
            f"{service}.port{kind}": free_port()
            for service in self._SERVICES
            for kind in ("", ".grpc")
        }

    @classmethod
    def program(cls) -> Path:
        return find_program("WEED", BUILD / "tools/object-store/bin/weed", INSTALL)

    @classmethod
    def description(cls) -> str:
        return "S3 is SeaweedFS, on the same disk and cores. It does not sync."

    def url(self) -> str:
        return f"s3://{self._BUCKET}/tidings?endpoint=http://{HOST}:{self.port}&region=us-east-1"

    def credentials(self) -> dict[str, str]:
        return {"AWS_ACCESS_KEY_ID": self._KEY, "AWS_SECRET_ACCESS_KEY": self._KEY}

    def counters(self) -> dict[str, float]:
        return {"objects_us": self.processes.cpu_seconds() * 1e6}

    def stop(self) -> None:
        super().stop()
        for service in self._SERVICES:  # It has no flag for where these go.
            port = self._ports[f"{service}.port.grpc"]
            Path(f"/tmp/seaweedfs-{service}-grpc-{port}.sock").unlink(missing_ok=True)

    def _launch(self, deadline: float) -> None:
        key = {"accessKey": self._KEY, "secretKey": self._KEY}
        user = {"name": self._KEY, "actions": ["Admin"], "credentials": [key]}
        flags = {
            **self._ports,
            "dir": self._data,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.config": self._write("s3.json", json.dumps({"identities": [user]})),
            "s3.localSocket": "s3.sock",
        }
        words = (f"-{name}={value}" for name, value in flags.items())
        self._spawn(self.program(), "-logtostderr", "server", *words, HOME=str(self._directory))
        # Volumes are made now, or the first upload would wait for them.
        for port, method, path in (
            (self._ports["master.port"], "GET", f"/vol/grow?count=7&collection={self._BUCKET}"),
            (self._ports["filer.port"], "POST", f"/buckets/{self._BUCKET}/"),
        ):
            self._await("take data", partial(rest.call, port, method, path), deadline)
