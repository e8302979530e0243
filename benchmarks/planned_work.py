"""A join of bucketed tables beside Spark's, inserts side by side and in turn, and MERGE beside plain Delta.

All run in one warm JVM. A ratio is the other side's time over ours.
"""

import argparse
import os
import sys
from functools import partial

import pyspark
from beside_spark import best_of, warm_session
from contestants import print_header, print_row

from hive2spark import HiveSession
from hive2spark.backends.classic.spark.delta_library import artifacts
from hive2spark.backends.classic.startup.jars import fetch_jar

ORDERS = """SELECT pmod(xxhash64(id, {seed}), {rows}) AS customer, int(id % 1000) AS item,
    cast(id % 9973 / 100 AS decimal(9,2)) AS paid, concat('note ', id % 5000) AS note
    FROM range(0, {rows}, 1, 2)"""
COLUMNS = "customer bigint, item int, paid decimal(9,2), note string"
MERGE = """MERGE INTO {target} t USING changes c ON t.id = c.id
    WHEN MATCHED THEN UPDATE SET note = c.note WHEN NOT MATCHED THEN INSERT {values}"""
WITH_DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000, help="in each table of the join")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    options = parser.parse_args()
    jars = os.pathsep.join(str(fetch_jar(it)) for it in artifacts(pyspark.__version__, "2.13"))
    with warm_session(**WITH_DELTA, **{"spark.driver.extraClassPath": jars}) as (hive, _):
        print_header("work", "ours", "the other", "ratio")
        for name in options.only:
            ours, other = best_of(options.runs, *WORK[name](hive, options.rows))
            print_row([f"`{name}`", f"{ours:.2f} s", f"{other:.2f} s", f"{other / ours:.2f}x"])


def fill(hive: HiveSession, table: str, rows: int, clauses: str = "") -> None:
    hive.spark.sql(ORDERS.format(seed=repr(table), rows=rows)).createOrReplaceTempView("made")
    hive.run(
        f"CREATE TABLE {table} ({COLUMNS}) {clauses} STORED AS ORC; INSERT INTO {table} SELECT * FROM made"
    )


def bucket_join(hive: HiveSession, rows: int, kind: str = "plain", order: str = ""):
    for table in ("orders", "returns"):
        fill(hive, f"{kind}_{table}", rows, f"CLUSTERED BY (customer) {order} INTO 32 BUCKETS")
    query = f"""SELECT o.item % 10, count(*), sum(o.paid), max(r.item)
        FROM {kind}_orders o JOIN {kind}_returns r ON o.customer = r.customer GROUP BY o.item % 10"""
    if sorted(hive.run(query)[0].rows) != sorted(map(tuple, hive.spark.sql(query).collect())):
        sys.exit("The two joins give other rows")
    return partial(hive.run, query), lambda: hive.spark.sql(query).collect()


def sorted_bucket_join(hive: HiveSession, rows: int):
    return bucket_join(hive, rows, "sorted", "SORTED BY (customer)")


def twenty_inserts(hive: HiveSession, rows: int):
    fill(hive, "source", rows // 20)
    selects = (
        "SELECT * FROM source WHERE item % 20 = {n}",
        "SELECT customer % 1000, item % 7, sum(paid), 'total' FROM source GROUP BY customer % 1000, item % 7",
    )
    hive.run(";".join(f"CREATE TABLE target{n} LIKE source" for n in range(20)))
    script = ";".join(f"INSERT OVERWRITE TABLE target{n} {selects[n % 2].format(n=n)}" for n in range(20))
    return (partial(hive.run, f"SET hive2spark.inserts.ahead={it}; {script}") for it in (3, 0))


def merge(hive: HiveSession, rows: int):
    """One row in a hundred changes. Delta has deletion vectors on, as our tables do."""
    numbered = f"SELECT id, concat('note ', id % 5000) AS note FROM range(0, {rows // 5}, {{}}, 2)"
    hive.spark.sql(numbered.format(1)).createOrReplaceTempView("everything")
    hive.spark.sql(numbered.format(100)).createOrReplaceTempView("some")
    hive.run("""CREATE TABLE changes STORED AS PARQUET AS SELECT * FROM `some`;
        CREATE TABLE ours (id bigint, note string) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC
            TBLPROPERTIES ('transactional'='true');
        INSERT INTO ours SELECT * FROM everything""")
    hive.spark.sql("""CREATE TABLE deltas USING delta TBLPROPERTIES ('delta.enableDeletionVectors'='true')
        AS SELECT * FROM everything""")
    return (
        partial(hive.run, MERGE.format(target="ours", values="VALUES (c.id, c.note)")),
        partial(hive.spark.sql, MERGE.format(target="deltas", values="*")),
    )


WORK = {it.__name__: it for it in (bucket_join, sorted_bucket_join, twenty_inserts, merge)}

if __name__ == "__main__":
    main()
