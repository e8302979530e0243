"""A server with a home of its own, for the length of a benchmark."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HIVE2SPARK = (sys.executable, "-m", "hive2spark")


@dataclass
class Home:
    folder: Path

    def run(self, *command: str, **variables: str) -> str:
        """The command's standard output."""
        environment = {**os.environ, "HIVE2SPARK_HOME": str(self.folder), **variables}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
        return done.stdout

    def warm(self, script: str) -> str:
        """It fails unless the server runs the script."""
        return self.run(*HIVE2SPARK, "-S", "-e", script, HIVE2SPARK_SERVER="required")

    @contextmanager
    def serving(self) -> Iterator[tuple[int, int]]:
        """The server's process and port."""
        banner = self.run(*HIVE2SPARK, "serve", "--detach", "--port", "0")
        try:
            process, port = re.findall(r"(?:process |127\.0\.0\.1:)(\d+)", banner)
            yield int(process), int(port)
        finally:
            self.run(*HIVE2SPARK, "serve", "--stop")


@contextmanager
def temporary_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory(prefix="hive2spark-benchmark-") as folder:
        yield Home(Path(folder))
