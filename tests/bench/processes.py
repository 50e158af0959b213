"""Starts, measures and kills a server's processes. Everything that reads /proc is here."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError

_PROC = Path("/proc")
_LIBC = ctypes.CDLL(None)

# As /proc/net/tcp and tcp6 spell them.
_LISTENING = "0A"
_LOOPBACK_ADDRESSES = ("0100007F", "0" * 16 + "FFFF00000100007F", "0" * 24 + "01000000")


@dataclass(frozen=True)
class _Stat:
    parent: int
    reaped_ticks: int  # User and system time of the children that it has reaped.
    holds_files: bool


def _read_stat(pid: int) -> _Stat | None:
    """None once the process is gone."""
    try:
        fields = (_PROC / str(pid) / "stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    if not fields:
        return None
    state, threads = fields[0], int(fields[17])
    return _Stat(
        parent=int(fields[1]),
        reaped_ticks=sum(map(int, fields[13:15])),
        # A dying process shows as a zombie while its other threads still hold files open.
        holds_files=state != "Z" or threads > 1,
    )


def _own_cpu_seconds(pid: int) -> float:
    """From its CPU clock: the ticks in /proc are too coarse for an idle server. 0 if it is gone."""
    clock = ctypes.c_int()
    with contextlib.suppress(OSError):
        if _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
            return time.clock_gettime(clock.value)
    return 0


class ProcessTree:
    """The programs started through it, and all their descendants. They share one log."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._log = directory / "log"
        self._children: list[subprocess.Popen[bytes]] = []

    def spawn(self, argv: Sequence[object], environment: Mapping[str, str]) -> None:
        with self._log.open("ab") as log:
            self._children.append(
                subprocess.Popen(
                    [str(argument) for argument in argv],
                    cwd=self._directory,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            )

    def cpu_seconds(self) -> float:
        pids = self._pids()
        ticks = sum(stat.reaped_ticks for pid in pids if (stat := _read_stat(pid)))
        return sum(map(_own_cpu_seconds, pids)) + ticks / os.sysconf("SC_CLK_TCK")

    def written_bytes(self) -> int:
        """What it has caused to be sent to a disk."""
        return self._sum_of("io", "write_bytes")

    def rss_mib(self) -> float:
        return self._sum_of("status", "VmRSS") / 1024

    def peak_rss_mib(self) -> float:
        return self._sum_of("status", "VmHWM") / 1024

    def check_alive(self) -> None:
        for child in self._children:
            if child.poll() is not None:
                last_words = " ".join(self._log.read_text(errors="replace").split())[-300:]
                raise BenchError(f"the server exited with {child.returncode}: {last_words}")

    def check_loopback_only(self) -> None:
        open_files = set()
        for pid in self._pids():
            for descriptor in (_PROC / str(pid) / "fd").glob("*"):
                with contextlib.suppress(OSError):
                    open_files.add(str(descriptor.readlink()))
        for table in (_PROC / "net").glob("tcp*"):
            for row in map(str.split, table.read_text().splitlines()[1:]):
                (address, port), state, inode = row[1].split(":"), row[3], row[9]
                ours = f"socket:[{inode}]" in open_files
                if ours and state == _LISTENING and address not in _LOOPBACK_ADDRESSES:
                    raise BenchError(f"the server listens beyond loopback on port {int(port, 16)}")

    def interrupt(self) -> None:
        """Sends SIGQUIT to the programs themselves, and gives them a few seconds to end."""
        for child in self._children:
            child.send_signal(signal.SIGQUIT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(timeout=10)

    def kill(self) -> None:
        """Sends SIGKILL, and returns once the processes' files and ports are free."""
        pids = self._pids()
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for child in self._children:
            child.wait()
        self._children.clear()
        while any((stat := _read_stat(pid)) and stat.holds_files for pid in pids):
            time.sleep(0.005)

    def _pids(self) -> list[int]:
        everyone = (int(entry.name) for entry in _PROC.iterdir() if entry.name.isdigit())
        parents = {pid: stat.parent for pid in everyone if (stat := _read_stat(pid))}
        tree = [child.pid for child in self._children if child.returncode is None]
        for member in tree:  # The list grows as we go.
            tree.extend(pid for pid, parent in parents.items() if parent == member)
        return tree

    def _sum_of(self, file: str, field: str) -> int:
        total = 0
        for pid in self._pids():
            with contextlib.suppress(OSError):
                lines = (_PROC / str(pid) / file).read_text().splitlines()
                total += sum(int(line.split()[1]) for line in lines if line.startswith(field))
        return total
