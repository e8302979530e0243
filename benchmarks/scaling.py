"""How time and memory grow with ten times the rows, and with ten times the partitions."""

from __future__ import annotations

import argparse

from contestants import Run, lined_up, print_header, print_row
from race import WORKLOADS
from sales_data import make_data

_PARTITIONS = """
SET hive.exec.dynamic.partition.mode=nonstrict;
SET hive.exec.max.dynamic.partitions=${partitions};
SET hive.exec.max.dynamic.partitions.pernode=${partitions};
CREATE TABLE spread_${partitions} (sale_id STRING, price INT) PARTITIONED BY (part INT) STORED AS ORC;
INSERT OVERWRITE TABLE spread_${partitions} PARTITION (part)
SELECT sale_id, price, cast(substr(sale_id, 2) AS INT) % ${partitions} FROM sales;
SELECT count(*), sum(price) FROM spread_${partitions};
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the smaller run")
    parser.add_argument("--partitions", type=int, default=100, help="in the smaller run")
    options = parser.parse_args()
    runs: dict[str, list[Run]] = {"`text_reports`": [], "`partition_load`": [], "partitions": []}
    for rows in (options.rows, 10 * options.rows):
        with lined_up(["hive2spark"]) as (root, [engine]):
            make_data(root / "data", rows)
            engine.run(WORKLOADS / "setup.hql", data=root / "data")
            for name in ("text_reports", "partition_load"):
                runs[f"`{name}`"].append(engine.run(WORKLOADS / f"{name}.hql"))
            if rows == options.rows:
                (script := root / "partitions.hql").write_text(_PARTITIONS)
                runs["partitions"] = [
                    engine.run(script, partitions=options.partitions * it) for it in (1, 10)
                ]
    print_header("run", "time", "at ten times", "growth", "peak memory", "at ten times")
    for name, (small, large) in runs.items():
        times = f"{small.seconds:.1f} s", f"{large.seconds:.1f} s", f"{large.seconds / small.seconds:.1f}x"
        print_row([name, *times, *(f"{run.peak_megabytes:.0f} MB" for run in (small, large))])


if __name__ == "__main__":
    main()
