"""The server's memory over 5,000 statements of several kinds, in sessions that come and go.

    python benchmarks/server_memory.py

It needs the `test` extra, and `jcmd` from the JDK. It prints Python's resident memory, the JVM's heap after
a collection, threads and open files. It exits with 1 if memory grows by a tenth over the second half.
"""

from __future__ import annotations

import argparse
import itertools
import re
import sys
import time
from collections.abc import Iterator
from contextlib import closing

import psutil
from private_server import Home, temporary_home
from pyhive import exc, hive

SET_UP = """
    CREATE TABLE sales (item string, units int);
    INSERT INTO sales VALUES ('tea', 1), ('milk', 2), ('tea', 3), ('rice', 4), ('milk', 5)
"""
SESSION_LENGTH = 25
READINGS = 10
MOST_GROWTH = 1.1


def statements() -> Iterator[str]:
    """No two queries are the same, so that no cache can hide a leak."""
    for number in itertools.count():
        yield f"SET day={number}"
        yield f"CREATE TEMPORARY TABLE t{number} (a int)"
        yield f"SELECT concat('row ', {number})"
        yield "DESCRIBE sales"
        yield f"SELECT * FROM missing{number}"
        yield "SHOW TABLES"
        if number % 10:
            yield "SET day"
        else:
            yield f"SELECT item, sum(units) + {number} FROM sales GROUP BY item"
        if number % 50:
            yield "USE default"
        else:
            yield f"INSERT OVERWRITE TABLE sales SELECT item, {number} FROM sales"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--statements", type=int, default=5000)
    sessions = max(parser.parse_args().statements // SESSION_LENGTH // READINGS, 1)
    source, readings = statements(), []
    with temporary_home() as home, home.serving() as (process, port):
        home.warm(SET_UP)
        print("statements  Python MiB  heap MiB  threads  open files")
        for reading in range(1, READINGS + 1):
            for number in range(sessions):
                batch = list(itertools.islice(source, SESSION_LENGTH))
                run_remotely(batch, port, home) if number % 4 else run_warm(batch, home)
            readings.append(measure(psutil.Process(process), home))
            print(
                "{:>10} {:>11.1f} {:>9.1f} {:>8} {:>11}".format(
                    reading * sessions * SESSION_LENGTH, *readings[-1]
                ),
                flush=True,
            )
    middle, last = readings[READINGS // 2 - 1], readings[-1]
    return int(any(last[kind] > middle[kind] * MOST_GROWTH for kind in (0, 1)))


def run_remotely(batch: list[str], port: int, home: Home) -> None:
    password = (home.folder / "server" / "password").read_text()
    with closing(hive.connect("127.0.0.1", port, username="bench", password=password, auth="CUSTOM")) as line:
        cursor = line.cursor()
        for statement in batch:
            try:
                cursor.execute(statement)
            except exc.OperationalError:
                if "missing" not in statement:
                    raise
            else:
                if cursor.description:
                    cursor.fetchall()


def run_warm(batch: list[str], home: Home) -> None:
    home.warm(f"SET hive.cli.errors.ignore=true; {'; '.join(batch)}; USE default")


def measure(server: psutil.Process, home: Home) -> tuple[float, float, int, int]:
    jvm = next(child for child in server.children(recursive=True) if child.name() == "java")
    for _ in range(2):  # Py4J and Spark let go of more once the first collection has shown what is unused.
        time.sleep(2)
        histogram = home.run("jcmd", str(jvm.pid), "GC.class_histogram")
    heap = int(re.findall(r"Total +\d+ +(\d+)", histogram)[-1])
    both = (server, jvm)
    threads, files = sum(it.num_threads() for it in both), sum(it.num_fds() for it in both)
    return server.memory_info().rss / 2**20, heap / 2**20, threads, files


if __name__ == "__main__":
    sys.exit(main())
