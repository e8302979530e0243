"""TPC-DS over ORC, beside plain Spark SQL in the same JVM and on the same files.

DATA is the folder that `tpcgen-cli tpcds parquet -s 1 --output-dir=DATA` made, and ORC copies are kept in it.
QUERIES is a JSON object of each query's name and its HiveQL. A ratio is Spark's time over ours.
"""

import argparse
import json
import re
import sys
from functools import partial
from pathlib import Path

from beside_spark import best_of, print_summary, warm_session
from contestants import print_header, print_row

from hive2spark import HiveSession
from hive2spark.compiler.optimizer.passes import OPTIONAL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--compare", action="store_true", help="compare rows with the optimizer on and off")
    options = parser.parse_args()
    queries = {
        name: it
        for name, it in json.loads(options.queries.read_text()).items()
        if re.search(options.only, name)
    }
    with warm_session() as (hive, _):
        create_tables(hive, options.data.resolve())
        compare(hive, queries) if options.compare else race(hive, queries, options.runs)


def create_tables(hive: HiveSession, data: Path) -> None:
    for source in sorted(data.glob("*.parquet")):
        frame, folder = hive.spark.read.parquet(str(source)), data / "orc" / source.stem
        frame.write.orc(str(folder), mode="ignore", compression="zlib")
        columns = ", ".join(f"{name} {type_}" for name, type_ in frame.dtypes)
        hive.run(f"CREATE EXTERNAL TABLE {source.stem} ({columns}) STORED AS ORC LOCATION '{folder}'")


def race(hive: HiveSession, queries: dict[str, str], runs: int) -> None:
    ratios = {}
    print_header("query", "ours", "Spark", "ratio")
    for name, query in queries.items():
        for_spark = re.sub(r"([+-])\s*(\d+) days", r"\1 interval \2 days", query)
        ours, sparks = best_of(
            runs, partial(hive.run, query), lambda it=for_spark: hive.spark.sql(it).collect()
        )
        ratios[name] = sparks / ours
        print_row([name, f"{ours:.2f} s", f"{sparks:.2f} s", f"{ratios[name]:.2f}x"])
    print_summary(ratios)


def compare(hive: HiveSession, queries: dict[str, str]) -> None:
    """Rows that tie under a LIMIT, and the last digits of a sum of doubles, may differ by right."""
    passes, differing = ",".join(it.__name__ for it in OPTIONAL), []
    for name, query in queries.items():
        on, off = (
            sorted(hive.lines(f"SET hive2spark.optimizer.disabled={it}; {query}")) for it in ("", passes)
        )
        if on != off:
            differing.append(name)
            print(name, *sorted(set(on) ^ set(off))[:4], sep="\n  ", flush=True)
    print(f"{len(queries) - len(differing)} of {len(queries)} agree")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
