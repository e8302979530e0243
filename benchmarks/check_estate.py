"""Times `hive2spark check` on a generated estate.

    python benchmarks/check_estate.py [SCRIPTS] [FOLDER]

Each script has two settings, a CREATE TABLE, and an INSERT with a CTE, a join, a window and a GROUP BY over
two earlier scripts' tables. One in five is wrapped in a shell script. The files are not in dependency order.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLE = """CREATE TABLE IF NOT EXISTS dw.sales_{number} (
  customer BIGINT COMMENT 'Who bought',
  region   STRING,
  orders   INT,
  amount   DECIMAL(16,2),
  last_at  STRING
) PARTITIONED BY (day STRING) STORED AS ORC;
"""
JOB = """-- The daily load of sales_{number}.
SET hive.exec.dynamic.partition.mode=nonstrict;
SET mapreduce.job.reduces=8;
{table}
WITH latest AS (
  SELECT customer, region, last_at,
         row_number() OVER (PARTITION BY customer ORDER BY last_at DESC) AS place
  FROM dw.sales_{left}
  WHERE day >= date_sub('${{day}}', {days})
)
INSERT OVERWRITE TABLE dw.sales_{number} PARTITION (day='${{day}}')
SELECT s.customer,
       CASE WHEN l.region IS NULL THEN 'unknown' ELSE upper(trim(l.region)) END,
       count(DISTINCT s.orders),
       sum(nvl(s.amount, 0) * 1.{days}),
       max(substr(l.last_at, 1, 10))
FROM dw.sales_{right} s
LEFT JOIN latest l ON s.customer = l.customer AND l.place = 1
WHERE s.day = '${{day}}' AND s.region NOT IN ('test', 'staff')
GROUP BY s.customer, CASE WHEN l.region IS NULL THEN 'unknown' ELSE upper(trim(l.region)) END;
"""


def generate(folder: Path, count: int) -> None:
    chance = random.Random(0)
    (folder / "base.hql").write_text("CREATE DATABASE dw;\n" + TABLE.format(number=0))
    for number in range(1, count):
        left, right = chance.randrange(number), chance.randrange(number)
        table, days = TABLE.format(number=number), chance.randrange(1, 90)
        text = JOB.format(number=number, table=table, left=left, right=right, days=days)
        name = f"job_{chance.getrandbits(32):08x}"
        if number % 5:
            (folder / f"{name}.hql").write_text(text)
        else:
            (folder / f"{name}.sh").write_text(f'#!/bin/bash\nday=$1\nhive -e "\n{text}"\n')


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[2] if len(sys.argv) > 2 else scratch)
        folder.mkdir(exist_ok=True)
        generate(folder, count)
        began = time.monotonic()
        command = [
            sys.executable,
            "-m",
            "hive2spark",
            "check",
            "--strict",
            folder,
            "-o",
            folder / "report.html",
        ]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(*printed.splitlines()[-2:], sep="\n")
    print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {time.monotonic() - began:.1f} s on the clock")


if __name__ == "__main__":
    main()
