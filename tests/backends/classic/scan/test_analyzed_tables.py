"""Real Hive 2.3 analyzes a table, and hive2spark plans by what it found. REAL_HIVE names Hive's command."""

import os
import subprocess
import sys

import pytest

ANALYZED = """
CREATE TABLE t (n int, kind string);
LOAD DATA LOCAL INPATH 'rows' INTO TABLE t;
ANALYZE TABLE t COMPUTE STATISTICS;
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS kind;
DESCRIBE FORMATTED t kind"""
MEASURED = """
import sys
from hive2spark import HiveSession
from hive2spark.compiler.compile import compile_statement

with HiveSession(hiveconf={"javax.jdo.option.ConnectionURL": "jdbc:derby:" + sys.argv[1]}) as hive:
    for change in ("USE default", "INSERT INTO t VALUES (1, 'new')"):
        hive.run(change)
        query = compile_statement("SELECT kind FROM t", hive.context).steps[0].query
        found = hive.context.host.statistics(query)
        print(found.rows, found.columns()[1].distinct)
"""


@pytest.mark.long
@pytest.mark.skipif("REAL_HIVE" not in os.environ, reason="REAL_HIVE names no `hive` command")
def test_hives_statistics_are_used_until_an_insert_outdates_them(tmp_path):
    def run(*command):
        environment = os.environ | {"HIVE2SPARK_HOME": str(tmp_path / "home")}
        options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL, "timeout": 400}
        return subprocess.check_output(command, text=True, **options).splitlines()

    (tmp_path / "rows").write_text("".join(f"{n}\x01kind {n % 20}\n" for n in range(500)))
    described = run(os.environ["REAL_HIVE"], "-S", "-e", ANALYZED)
    distinct = next(it for it in described if it.startswith("kind")).split("\t")[5].strip()
    assert run(sys.executable, "-c", MEASURED, tmp_path / "metastore_db") == [
        f"500.0 {distinct}",
        "501.0 None",
    ]
