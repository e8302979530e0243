"""DataFusion Comet, in a JVM of its own. `.ci/sparks` runs this on each line of Spark."""

import os
import subprocess
import sys

import pyspark
import pytest

from hive2spark.backends.classic.startup.comet import SPARK_WITH_COMET
from hive2spark.compiler.compile import compile_statement
from hive2spark.compiler.context import Context
from hive2spark.plan.capabilities import Capabilities
from tests.compiler.conftest import Compiler

IS_OFFERED = pyspark.__version__.startswith(SPARK_WITH_COMET) and sys.platform == "linux"
SCRIPT = """
CREATE TABLE modern STORED AS PARQUET AS
SELECT n, CAST(n / 7 AS decimal(9,2)) paid, date_add('2024-01-01', n % 3) day
FROM (SELECT posexplode(split(space(99999), ' ')) AS (n, blank)) numbers;
CREATE TABLE old STORED AS PARQUET AS SELECT n, if(n = 7, DATE '1500-03-01', day) day FROM modern"""
QUERIES = (
    "SELECT day, count(*), avg(paid) FROM modern WHERE n > 9 GROUP BY day ORDER BY day",
    "SELECT min(day), sum(n) FROM old WHERE day < '2024-01-01'",
)


def command(home, script):
    environment = {**os.environ, "HIVE2SPARK_HOME": str(home), "HIVE2SPARK_SERVER": "off"}
    words = [sys.executable, "-m", "hive2spark", "-S", "--hiveconf", "hive2spark.comet=true"]
    return subprocess.run(
        [*words, "-e", script], env=environment, capture_output=True, text=True, timeout=400
    )


@pytest.mark.skipif(IS_OFFERED, reason="it is offered on this Spark")
def test_on_another_spark_it_is_refused(tmp_path):
    assert "needs Linux and Spark 4.1" in command(tmp_path, "SELECT 1").stderr


@pytest.mark.skipif(not IS_OFFERED, reason="it is not offered on this Spark")
def test_it_reads_modern_dates_and_leaves_old_ones_to_spark(tmp_path):
    done = command(tmp_path, ";".join([SCRIPT, *QUERIES, *(f"EXPLAIN {it}" for it in QUERIES)]))
    rows, *plans = done.stdout.split("Step 1:")
    assert rows.splitlines() == [
        "2024-01-01\t33330\t7143.642857",
        "2024-01-02\t33330\t7143.357143",
        "2024-01-03\t33330\t7143.500000",
        "1500-03-01\t7",
    ]
    assert ["CometNativeScan" in it for it in plans] == [True, False]


@pytest.mark.parametrize(
    ("query", "suits"),
    [
        ("select v, sum(k * 1.5) from a where v like 'x%' group by v", True),
        ("select sum(v) from a", False),
        ("select count(*) from a where v rlike 'x'", False),
        ("select max(at) from times", False),
    ],
)
def test_only_what_it_computes_alike_suits_it(query, suits):
    compiler = Compiler()
    compiler.define("create table times (at timestamp)")
    context = Context(compiler.context.catalog, capabilities=Capabilities(has_comet=True))
    assert compile_statement(query, context).steps[0].query.suits_comet == suits
