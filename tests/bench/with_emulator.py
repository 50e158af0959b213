"""Runs a command, such as the client library's common tests, against Google's emulator."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .errors import BenchError
from .servers import HOST, Emulator

_START_SECONDS = 120
_RUN_SECONDS = 600


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="tidings-test-") as scratch:
        emulator = Emulator(Path(scratch), {})
        try:
            emulator.start(time.monotonic() + _START_SECONDS)
            environment = {**os.environ, "TIDINGS_TEST_SERVER": f"{HOST}:{emulator.port}"}
            return subprocess.run(sys.argv[1:], env=environment, timeout=_RUN_SECONDS).returncode
        except BenchError as error:
            sys.exit(f"Google's emulator: {error}")
        finally:
            emulator.processes.kill()


if __name__ == "__main__":
    sys.exit(main())
