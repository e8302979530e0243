"""One of the processes of test_transactions.py. It prints a line before and after each thing that it does."""

import sys
import time
from itertools import count
from pathlib import Path

from hive2spark import HiveSession
from hive2spark.streaming import StreamingConnection

role, name, table, stop_file = sys.argv[1:]


def stream(hive):
    """After a restart it sends its last batch again, as a producer that never heard of the commit would."""
    connection = StreamingConnection(hive, table, writer_id=name)
    for number in count(connection.last_committed or 0):
        yield number
        with connection.batch(number) as batch:
            batch.write({"id": number, "kind": name, "n": 0})


def add(hive):
    """One commit makes or raises the counter, and leaves a row that says so."""
    for number in count():
        yield number
        hive.run(
            f"MERGE INTO {table} t USING (SELECT explode(array('counter', '{name}')) AS kind) s "
            "ON t.kind = s.kind AND t.kind = 'counter' WHEN MATCHED THEN UPDATE SET n = n + 1 "
            f"WHEN NOT MATCHED THEN INSERT VALUES ({number}, s.kind, 1)"
        )


def compact(hive):
    for number in count():
        yield number
        hive.run(f"ALTER TABLE {table} COMPACT '{'major' if number % 2 else 'minor'}'")


def read(hive):
    for number in count():
        yield number
        rows = [line.split("\t") for line in hive.lines(f"SELECT id, kind, n FROM {table}")]
        assert len({(id_, kind) for id_, kind, _ in rows}) == len(rows), rows
        additions = sum(n == "1" for _, kind, n in rows if kind != "counter")
        assert [int(n) for _, kind, n in rows if kind == "counter"] == ([additions] if additions else []), (
            rows
        )


with HiveSession(hiveconf={"spark.master": "local[1]", "spark.driver.memory": "1g"}) as session:
    input()  # It starts when it is told to.
    for about_to_do in globals()[role](session):
        print(about_to_do, flush=True)  # So all before it are done.
        if Path(stop_file).exists():
            break
        time.sleep(3 if role in ("read", "compact") else 1)  # They share a few cores.
