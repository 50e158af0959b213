"""Finds the servers and drivers that the comparison runs."""

import os
import shutil
from pathlib import Path

from .errors import BenchError

BUILD = Path(__file__).resolve().parents[2] / "build"


def find_program(variable: str, default: str | Path, remedy: str) -> Path:
    """The program that the environment variable names or, if it is unset, `default`."""
    wanted = os.environ.get(variable) or str(default)
    # Debian puts nats-server in /usr/sbin, which only root has on its PATH.
    found = shutil.which(wanted) or shutil.which(wanted, path="/usr/sbin")
    if not found:
        raise BenchError(f"{wanted} is missing: {remedy}, or set {variable} to its path")
    return Path(found).absolute()


def find_driver(protocol: str) -> Path:
    driver = Path(os.environ.get("LOAD_DRIVERS") or BUILD / "release/tests/bin", f"load-{protocol}")
    if not driver.exists():
        raise BenchError(f"{driver} is missing: run scripts/compare, or build bench_drivers")
    return driver


def find_command() -> Path:
    return find_program("TIDINGS", BUILD / "bin/tidings", "run scripts/build")
