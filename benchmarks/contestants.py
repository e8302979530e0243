"""The engines that the benchmarks compare. Each runs whole processes, in a folder of its own."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from private_server import HIVE2SPARK, Home

from hive2spark.backends.classic.startup.class_archive import ClassArchive
from hive2spark.backends.classic.startup.home import spark_home
from hive2spark.backends.classic.startup.jvm_tuning import local_options, sharing_options
from hive2spark.hive.settings.profiles import profile

NAMES = ("hive2spark", "server", "spark-sql", "spark-sql-tuned")

# Enough memory, and only the switches that Hive scripts need.
_PEER = {
    "spark.driver.memory": "4g",
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.legacy.createHiveTableByDefault": "true",
}
# They would lead to a real metastore or cluster.
_SITE_VARIABLES = re.compile(r"\w+_CONF_DIR|HIVE_HOME|SPARK_REMOTE|PYSPARK_SUBMIT_ARGS")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    """Of the command and the processes that it waited for, so not a server's."""
    peak_megabytes: float
    """The resident size of the largest of them."""
    lines: tuple[str, ...]
    log: str


@dataclass(frozen=True)
class Contestant:
    name: str
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]

    def run(self, script: Path, **variables: object) -> Run:
        flags = [word for name, value in variables.items() for word in ("--hivevar", f"{name}={value}")]
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+", errors="replace") as log:
            began = time.monotonic()
            process = subprocess.Popen(
                [*self.command, "-S", *flags, "-f", str(script)],
                cwd=self.folder,
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.monotonic() - began
            out.seek(0)
            log.seek(0)
            if process.returncode:
                sys.exit(f"{self.name} failed on {script.name}: {log.read()[-1500:]}")
            # spark-sql echoes each SET, and Hive doesn't.
            lines = tuple(line for line in out.read().splitlines() if not line.startswith("hive."))
            megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, lines, log.read())


def add_engine_options(parser: argparse.ArgumentParser, default: Sequence[str]) -> None:
    parser.add_argument("--engines", nargs="+", choices=[*NAMES, "comet"], default=default)
    parser.add_argument("--hive", type=Path, metavar="PATH", help="also run this `hive` command")


@contextmanager
def lined_up(names: Sequence[str], hive: Path | None = None) -> Iterator[tuple[Path, list[Contestant]]]:
    """A temporary folder, and engines that have done their one-time work."""
    for variable in filter(_SITE_VARIABLES.fullmatch, list(os.environ)):
        del os.environ[variable]
    preparation = ClassArchive.of(os.environ)
    preparation.make()
    with tempfile.TemporaryDirectory(prefix="race-") as root, ExitStack() as servers:
        contestants = []
        for name in (*names, *(["hive"] if hive else [])):
            folder = Path(root, name)
            folder.mkdir()
            if name in ("hive2spark", "server", "comet"):
                contestants.append(_ours(name, folder, preparation, servers))
                continue
            tuning = _our_settings(preparation) if name == "spark-sql-tuned" else {}
            program = [str(hive.absolute())] if hive and name == "hive" else _spark_sql(folder, tuning)
            environment = {"SPARK_HOME": str(spark_home())}
            contestants.append(Contestant(name, [*program, *_own_metastore(folder)], folder, environment))
        yield Path(root), contestants


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row(["---", *["---:"] * (len(titles) - 1)])


def _ours(name: str, folder: Path, preparation: ClassArchive, servers: ExitStack) -> Contestant:
    (folder / "prepared").symlink_to(preparation.folder.parent)
    if name == "server":
        servers.enter_context(Home(folder).serving())
    choice = "required" if name == "server" else "off"
    command = [*HIVE2SPARK, *(["--hiveconf", "hive2spark.comet=true"] if name == "comet" else [])]
    return Contestant(name, command, folder, {"HIVE2SPARK_HOME": str(folder), "HIVE2SPARK_SERVER": choice})


def _spark_sql(folder: Path, tuning: Mapping[str, str]) -> list[str]:
    conf = {**tuning, **_PEER, "spark.sql.warehouse.dir": f"{folder}/warehouse"}
    flags = (word for key, value in conf.items() for word in ("--conf", f"{key}={value}"))
    return [str(spark_home() / "bin" / "spark-sql"), *flags]


def _our_settings(preparation: ClassArchive) -> dict[str, str]:
    options = [*local_options([]), *sharing_options(preparation.archive)]
    return profile("spark-defaults") | profile("local") | {"spark.driver.extraJavaOptions": " ".join(options)}


def _own_metastore(folder: Path) -> list[str]:
    return [
        *("--hiveconf", f"hive.metastore.warehouse.dir={folder}/warehouse"),
        *("--hiveconf", f"javax.jdo.option.ConnectionURL=jdbc:derby:;databaseName={folder}/db;create=true"),
    ]
