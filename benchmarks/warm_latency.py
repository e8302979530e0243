"""A five-row GROUP BY from the shell: `hive2spark -e` through a server, against `spark-sql -e`.

    python benchmarks/warm_latency.py

Both read the same table through the same embedded metastore, and must print the same rows. Each time is
that of the whole process. It exits with 1 if the warm command isn't ten times faster.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyspark
from private_server import Home, temporary_home

SET_UP = """
    CREATE TABLE sales (item string, units int);
    INSERT INTO sales VALUES ('tea', 1), ('milk', 2), ('tea', 3), ('rice', 4), ('milk', 5)
"""
QUERY = "SELECT item, sum(units) FROM sales GROUP BY item"
EXPECTED = ["milk\t7", "rice\t4", "tea\t4"]
TARGET = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--warm-runs", type=int, default=20)
    parser.add_argument("--spark-runs", type=int, default=3)
    options = parser.parse_args()
    with temporary_home() as home:
        with home.serving():
            home.warm(SET_UP)
            warm = timed("hive2spark -e", lambda: home.warm(QUERY), options.warm_runs)
        cold = timed("spark-sql -e", lambda: spark_sql(home), options.spark_runs)
    print(f"{cold / warm:.1f} times faster (Spark {pyspark.__version__}, {os.cpu_count()} cores)")
    return int(cold / warm < TARGET)


def timed(name: str, run: Callable[[], str], count: int) -> float:
    seconds = []
    for _ in range(count):
        began = time.perf_counter()
        printed = run()
        seconds.append(time.perf_counter() - began)
        if sorted(printed.splitlines()) != EXPECTED:
            sys.exit(f"{name} printed other rows:\n{printed}")
    median = statistics.median(seconds)
    print(
        f"{name:<14} median {median:.3f} s, first {seconds[0]:.3f}, most {max(seconds):.3f}, of {count} runs"
    )
    return median


def spark_sql(home: Home) -> str:
    spark = Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent)
    settings = (
        f"spark.hadoop.javax.jdo.option.ConnectionURL=jdbc:derby:;databaseName={home.folder}/metastore_db",
        f"spark.sql.warehouse.dir={home.folder}/warehouse",
        "spark.ui.enabled=false",
    )
    options = [word for setting in settings for word in ("--conf", setting)]
    command = (str(spark / "bin" / "spark-sql"), *options, "-S", "-e", QUERY)
    return home.run(*command, SPARK_HOME=str(spark), SPARK_LOCAL_IP="127.0.0.1")


if __name__ == "__main__":
    sys.exit(main())
