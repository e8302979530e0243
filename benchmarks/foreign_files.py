"""What it costs to read ORC and Parquet files that others wrote, beside plain Spark SQL in the same JVM.

The cost is the CPU time of the JVM and of Python. Each query runs once on a copy of its table that nothing
has read, and then twice more, of which the better counts. A ratio is Spark's cost over ours.
"""

import argparse
import re
import shutil
import time
from pathlib import Path

from beside_spark import cpu_seconds, warm_session

from hive2spark import HiveSession

EVENTS = """
SELECT id, cast(h % 1000 AS int) AS item, timestamp_micros(1704067200000000 + h % 10368000000000) AS seen,
  named_struct('os', concat('os', h % 5), 'agent', md5(cast(h % 5000 AS string))) AS device,
  map('src', concat('s', h % 7), 'ab', concat('b', h % 3)) AS props
FROM (SELECT id, abs(xxhash64(id) div 2) AS h FROM range(0, {rows}, 1, 2))"""
WIDE = "SELECT " + ", ".join(
    f"{('id', 'string(id)', 'timestamp_seconds(id)', 'cast(id AS decimal(12,2))')[n % 4]} AS c{n}"
    for n in range(400)
)
QUERIES = {
    "timestamp": ("events", "SELECT max(seen), sum(item) FROM {t}"),
    "to_date": ("events", "SELECT to_date(seen), count(*) FROM {t} GROUP BY to_date(seen)"),
    "struct_field": ("events", "SELECT device.os, count(*) FROM {t} GROUP BY device.os"),
    "map_key": ("events", "SELECT props['src'], count(*) FROM {t} GROUP BY props['src']"),
    "lookup": ("events", "SELECT item, seen FROM {t} WHERE id = 77"),
    "wide_limit": ("wide", "SELECT * FROM {t} LIMIT 1"),
    "partitions_limit": ("days", "SELECT * FROM {t} LIMIT 10"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--only", default="", help="a regular expression for `query format writer`")
    options = parser.parse_args()
    with warm_session() as (hive, home):
        print("| query | format | writer | Spark | ours, at first | ours, again |")
        print("|---" * 6 + "|")
        for name, (data, query) in QUERIES.items():
            for stored in ("orc", "parquet"):
                for writer in ("spark", "hive") if data == "events" else ("spark",):
                    if re.search(options.only, f"{name} {stored} {writer}"):
                        files = _written(hive, home, data, stored, writer, options.rows)
                        print(
                            f"| `{name}` | {stored} | {writer} | {_timed(hive, files, query)} |",
                            flush=True,
                        )


def _written(hive: HiveSession, home: Path, data: str, stored: str, writer: str, rows: int) -> Path:
    spark, folder = hive.spark, home / f"{data}_{writer}_{stored}"
    source = f"{WIDE} FROM range(0, {rows // 100}, 1, 2)" if data == "wide" else EVENTS.format(rows=rows)
    if folder.exists():
        return folder
    if data == "days":
        spark.sql(f"SELECT id, id % 300 AS day FROM range(0, {rows}, 1, 1)").write.save(
            str(folder), stored, partitionBy="day"
        )
    elif writer == "spark":
        spark.sql(source).write.save(str(folder), stored)
    else:  # Through Hive's SerDe, whose footers say nothing of nanoseconds.
        spark.conf.set("spark.sql.hive.convertMetastoreInsertDir", "false")
        spark.sql(f"INSERT OVERWRITE DIRECTORY '{folder}' STORED AS {stored} {source}")
    return folder


def _timed(hive: HiveSession, files: Path, query: str) -> str:
    def cost(run, table: str) -> float:
        before = cpu_seconds()
        run(query.format(t=table))
        return cpu_seconds() - before

    def plainly(sql: str) -> None:
        hive.spark.sql(sql).collect()

    warming, table = _declared(hive, files), _declared(hive, files)
    for run in (hive.run, plainly, hive.run, plainly):
        cost(run, warming)
    first = cost(hive.run, table)
    ours, sparks = map(
        min, zip(*((cost(hive.run, table), cost(plainly, table)) for _ in range(2)), strict=True)
    )
    return f"{sparks:.2f} s | {first:.2f} s ({sparks / first:.2f}x) | {ours:.2f} s ({sparks / ours:.2f}x)"


def _declared(hive: HiveSession, files: Path) -> str:
    """A table over a new copy of the files, which keep their times."""
    name, stored = f"t{time.time_ns()}", files.name.rpartition("_")[2]
    copy = shutil.copytree(files, files.with_name(name))
    types = dict(hive.spark.read.load(str(copy), stored).dtypes)
    keys = "PARTITIONED BY (day int)" if types.pop("day", None) else ""
    columns = ", ".join(f"{column} {type_}" for column, type_ in types.items())
    hive.run(f"CREATE EXTERNAL TABLE {name} ({columns}) {keys} STORED AS {stored} LOCATION '{copy}'")
    if keys:
        hive.run(f"MSCK REPAIR TABLE {name}")
    return name


if __name__ == "__main__":
    main()
