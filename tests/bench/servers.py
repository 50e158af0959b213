"""How each target is found, configured and started."""

import contextlib
import itertools
import os
import random
import re
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, TypeVar

from .errors import BenchError
from .processes import ProcessTree
from .programs import BUILD, find_command, find_program
from .workloads import Flags

HOST = "127.0.0.1"
TIDINGS = "tidings"
EMULATOR = "emulator"

INSTALL = "run scripts/compare"

Kind = TypeVar("Kind", bound="Server")

# In turn, so that a server that needs several gets different ones.
_PORTS = itertools.cycle(random.sample(range(15_000, 25_000), k=10_000))


def free_port() -> int:
    """A free port below the ephemeral range, so that no client takes it during a restart."""
    while True:
        port = next(_PORTS)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port


class Server(ABC):
    """One server, with its port and its data in a scratch directory. It can be restarted."""

    protocol: ClassVar[str]  # Names its driver.
    syncs: ClassVar[bool]  # Whether a message is on disk before it is confirmed.
    survives_kill: ClassVar[bool] = True
    warm_up_seconds: ClassVar[int] = 0
    poll_seconds: ClassVar[float] = 0.02  # Between looks at its port.

    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        self.port = free_port()
        self.processes = ProcessTree(directory)
        self._directory = directory
        self._environment = environment
        self._data = directory / "data"
        self._data.mkdir()
        self._dependencies: list[Server] = []

    @classmethod
    @abstractmethod
    def program(cls) -> Path:
        """Raises BenchError if it is not installed."""

    @classmethod
    def version(cls) -> str:
        found = re.search(r"\d+(\.\d+)+", cls._text_with_version())
        return found.group() if found else "unknown"

    def start(self, deadline: float) -> None:
        """Returns once the server listens. The deadline is in time.monotonic()'s terms."""
        for dependency in self._dependencies:
            dependency.start(deadline)
            dependency.processes.check_loopback_only()
        self._launch(deadline)
        self._await_port(self.port, deadline)

    def restart_cold(self, deadline: float) -> None:
        """Kills it, drops its files from the page cache, and starts it again."""
        self.processes.kill()
        os.sync()
        for path in filter(Path.is_file, self._data.rglob("*")):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self.start(deadline)

    def driver_flags(self) -> Flags:
        """How a driver connects to it."""
        return {"port": self.port}

    def counters(self) -> dict[str, float]:
        """Running totals. Those that end in _us are of CPU time."""
        totals = {"server_us": self.processes.cpu_seconds() * 1e6}
        for dependency in self._dependencies:
            totals |= dependency.counters()
        return totals

    def check(self) -> None:
        """After a load: raises BenchError if the server was not as the measurement needs it."""
        for server in (self, *self._dependencies):
            server.processes.check_alive()

    def stop(self) -> None:
        """Kills it, and whatever it depends on."""
        self.processes.kill()
        for dependency in self._dependencies:
            dependency.stop()

    @classmethod
    def _text_with_version(cls) -> str:
        return subprocess.run([cls.program(), "--version"], capture_output=True, text=True).stdout

    @abstractmethod
    def _launch(self, deadline: float) -> None:
        """Spawns the server's processes."""

    def _add_dependency(self, kind: type[Kind]) -> Kind:
        """A server that starts before this one, and stops after it."""
        directory = self._directory / kind.__name__.lower()
        directory.mkdir()
        dependency = kind(directory, {})
        self._dependencies.append(dependency)
        return dependency

    def _spawn(self, *argv: object, **environment: str) -> None:
        self.processes.spawn(argv, {**self._environment, **os.environ, **environment})

    def _run(self, *argv: str | Path) -> str:
        outcome = subprocess.run(argv, cwd=self._directory, capture_output=True, text=True)
        if outcome.returncode != 0:
            raise BenchError(outcome.stderr.strip())
        return outcome.stdout

    def _write(self, name: str, *lines: str) -> str:
        path = self._directory / name
        path.write_text("".join(f"{line}\n" for line in lines))
        return str(path)

    def _await_port(self, port: int, deadline: float) -> None:
        self._await("listen", lambda: socket.create_connection((HOST, port)).close(), deadline)

    def _await(self, verb: str, attempt: Callable[[], object], deadline: float) -> None:
        """Repeats the attempt until it raises no error."""
        while True:
            self.processes.check_alive()
            try:
                attempt()
                return
            except (OSError, BenchError) as error:
                if time.monotonic() > deadline:
                    raise BenchError(f"the server did not {verb} in time: {error}") from None
            time.sleep(self.poll_seconds)


class Tidings(Server):
    protocol = "pubsub"
    syncs = True

    @classmethod
    def program(cls) -> Path:
        return find_program("TIDINGSD", BUILD / "bin/tidingsd", "run scripts/build")

    def _launch(self, deadline: float) -> None:
        self._spawn_broker("--data-dir", self._data)

    def _spawn_broker(self, *flags: object) -> None:
        self._spawn(self.program(), *flags, "--listen", f"{HOST}:{self.port}")


class SecuredTidings(Tidings):
    """As `tidingsd init` sets it up. The driver signs in with the key of a project's editor."""

    def start(self, deadline: float) -> None:
        address = f"{HOST}:{self.port}"
        self._run(
            self.program(), "init", f"--host={HOST}", f"--listen={address}", "--data-dir=data"
        )
        super().start(deadline)
        admin = [f"--endpoint={address}", "--project=load", "--ca-file=ca.pem"]
        for words in (
            "accounts create load",
            "iam grant load editor",
            "accounts issue-key load --output=load.json",
        ):
            self._run(find_command(), *words.split(), *admin, "--key-file=admin.json")

    def driver_flags(self) -> Flags:
        return super().driver_flags() | {
            "ca-file": str(self._directory / "ca.pem"),
            "key-file": str(self._directory / "load.json"),
        }

    def _launch(self, deadline: float) -> None:
        self._spawn(self.program(), "--config=tidings.yaml")


class Emulator(Server):
    protocol = "pubsub"
    syncs = False
    survives_kill = False
    warm_up_seconds = 8

    @classmethod
    def program(cls) -> Path:
        script = Path("cloud-pubsub-emulator")
        if gcloud := shutil.which("gcloud"):
            script = Path(gcloud).resolve().parents[1] / "platform/pubsub-emulator/bin" / script
        return find_program(
            "PUBSUB_EMULATOR",
            script,
            "install Java and gcloud's pubsub-emulator component, leave Google's emulator out "
            "with --targets",
        )

    @classmethod
    def _text_with_version(cls) -> str:
        return " ".join(jar.name for jar in cls.program().resolve().parents[1].glob("lib/*.jar"))

    def _launch(self, deadline: float) -> None:
        self._spawn(
            self.program(),
            f"--host={HOST}",
            f"--port={self.port}",
            JAVA_OPTS=os.environ.get("JAVA_OPTS", "-XX:+UseParallelGC -Xms2g -Xmx8g"),
            # Keep Google's libraries from looking for a metadata server.
            METADATA_SERVER_DETECTION="none",
            CLOUDSDK_CORE_CHECK_GCE_METADATA="false",
        )


class Nats(Server):
    protocol = "nats"
    syncs = False

    @classmethod
    def program(cls) -> Path:
        return find_program("NATS_SERVER", "nats-server", INSTALL)

    def _launch(self, deadline: float) -> None:
        config = self._write(
            "nats.conf",
            f'listen: "{HOST}:{self.port}"',
            "max_payload: 16MB",
            "max_pending: 512MB",
            f'jetstream {{ store_dir: "{self._data}", max_file_store: 8GB }}',
        )
        self._spawn(self.program(), "-c", config)


class Redis(Server):
    protocol = "redis"
    syncs = True

    @classmethod
    def program(cls) -> Path:
        return find_program("REDIS_SERVER", "redis-server", INSTALL)

    def _launch(self, deadline: float) -> None:
        config = self._write(
            "redis.conf",
            f"bind {HOST}",
            f"port {self.port}",
            f'dir "{self._data}"',
            'save ""',
            "appendonly yes",
            "appendfsync always",
            "auto-aof-rewrite-percentage 0",
        )
        self._spawn(self.program(), config)


class Valkey(Redis):
    @classmethod
    def program(cls) -> Path:
        return find_program("VALKEY_SERVER", BUILD / "tools/valkey/bin/valkey-server", INSTALL)


class Rabbit(Server):
    protocol = "rabbit"
    syncs = True
    warm_up_seconds = 2

    @classmethod
    def program(cls) -> Path:
        default = BUILD / "tools/rabbitmq/bin/rabbitmq-server"
        return find_program("RABBITMQ_SERVER", default, INSTALL)

    @classmethod
    def _text_with_version(cls) -> str:
        home = cls.program().resolve().parents[1]
        return " ".join(core.name for core in home.glob("plugins/rabbit-*"))

    def _launch(self, deadline: float) -> None:
        search_path = f"{self.program().parent}{os.pathsep}{os.environ['PATH']}"
        epmd_port = self._start_port_mapper(search_path, deadline)
        config = self._write(
            "rabbitmq.conf",
            f"listeners.tcp.1 = {HOST}:{self.port}",
            f"distribution.listener.interface = {HOST}",
            "log.console = true",
            "log.console.level = warning",
            "log.file = false",
            "quorum_queue.commands_soft_limit = 1024",
            "raft.wal_max_batch_size = 8192",
        )
        self._spawn(
            self.program(),
            PATH=search_path,
            HOME=str(self._directory),
            ERL_EPMD_ADDRESS=HOST,
            ERL_EPMD_PORT=str(epmd_port),
            ERL_AFLAGS="-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            RABBITMQ_NODENAME="load@localhost",
            RABBITMQ_DIST_PORT=str(free_port()),
            RABBITMQ_CONFIG_FILE=config,
            RABBITMQ_ENABLED_PLUGINS_FILE=self._write("plugins", "[]."),
            RABBITMQ_MNESIA_BASE=str(self._data),
            RABBITMQ_LOG_BASE=str(self._directory),
        )

    def _start_port_mapper(self, search_path: str, deadline: float) -> int:
        """Left to itself, Erlang starts one that listens everywhere and outlives the server."""
        epmd, port = shutil.which("epmd", path=search_path), free_port()
        if not epmd:
            raise BenchError("Erlang's epmd is neither beside rabbitmq-server nor on PATH")
        self._spawn(epmd, "-address", HOST, "-port", port)
        self._await_port(port, deadline)
        return port


TARGETS: dict[str, type[Server]] = {
    TIDINGS: Tidings,
    EMULATOR: Emulator,
    "nats": Nats,
    "redis": Redis,
    "valkey": Valkey,
    "rabbit": Rabbit,
}
