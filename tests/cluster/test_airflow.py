"""Airflow's own hook, with the shims on its PATH. AIRFLOW_PYTHON names a Python with the Hive provider."""

import json
import os
from pathlib import Path

import pytest

from tests.cluster.servers import HOST, reserved_port

pytestmark = pytest.mark.skipif("AIRFLOW_PYTHON" not in os.environ, reason="AIRFLOW_PYTHON is not set")

TASK = Path(__file__).with_name("airflow_task.py")
SERVER = {"host": HOST, "schema": "default", "login": "etl", "password": "s3cret"}
CONNECTIONS = {
    "hive": {"extra": {"use_beeline": False}},
    "beeline": {**SERVER, "extra": {"use_beeline": True}},
}
SCRIPT = """CREATE TABLE TABLE_NAME (day string); INSERT INTO TABLE_NAME VALUES ('${hiveconf:day}');
SELECT day FROM TABLE_NAME; SET mapreduce.job.queuename; SET hive.metastore.uris;"""


@pytest.fixture
def run_task(edge):
    assert edge.hive2spark("install-shims", "bin").returncode == 0
    for name in ("HIVE_CONF_DIR", "HADOOP_CONF_DIR"):  # A worker needs neither: the shims remember them.
        del edge.environment[name]

    def run_task(command, script):
        with reserved_port() as port:  # No HiveServer2 is there.
            return edge.run(
                *(os.environ["AIRFLOW_PYTHON"], TASK, "warehouse", "default", script),
                PATH=f"{edge.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
                AIRFLOW_HOME=edge.folder / "airflow",
                AIRFLOW_CONN_WAREHOUSE=json.dumps(
                    {"conn_type": "hive_cli", "port": port, **CONNECTIONS[command]}
                ),
            )

    return run_task


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("hive", {"2024-03-01", "mapreduce.job.queuename=etl"}),
        ("beeline", {"| 2024-03-01  |", "| mapreduce.job.queuename=etl  |"}),
    ],
)
def test_the_hook_runs_a_script(run_task, database, command, lines):
    done = run_task(command, SCRIPT.replace("TABLE_NAME", database))
    assert done.returncode == 0, done.stderr
    assert lines <= set(done.stdout.splitlines())
    assert "hive.metastore.uris=thrift://" in done.stdout


@pytest.mark.full
@pytest.mark.parametrize("command", CONNECTIONS)
def test_a_failed_statement_fails_the_task(run_task, command):
    done = run_task(command, "SELECT * FROM missing;")
    assert done.returncode == 1
    assert "AirflowException" in done.stderr and "[Error 10001]" in done.stderr
