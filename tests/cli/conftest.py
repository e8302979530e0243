import os
import signal
import subprocess
import sys

import pytest


class Command:
    """`hive2spark` as a process of its own, in an empty folder, with a home of its own."""

    def __init__(self, root):
        self.folder, self.home = root / "current", root / "home"
        self.folder.mkdir()
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith(("PYSPARK_", "HIVE"))
        }
        self.environment = inherited | {"HIVE2SPARK_HOME": str(self.home), "HOME": str(root)}
        self.environment["HIVE2SPARK_PREPARE"] = "false"
        self.environment["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"  # These JVMs live for seconds.

    def start(self, *arguments, **environment):
        return subprocess.Popen(
            [sys.executable, "-m", "hive2spark", *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | {name: str(value) for name, value in environment.items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            # A background job ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def __call__(self, *arguments, stdin="", **environment):
        """The exit code, standard output and standard error."""
        with self.start(*arguments, **environment) as process:
            out, err = process.communicate(stdin)
        return process.returncode, out, err


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)
