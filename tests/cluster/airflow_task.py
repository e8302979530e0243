"""Run by a Python that has Airflow: its HiveCliHook runs a script, whose output is printed."""

import sys

from airflow.providers.apache.hive.hooks.hive import HiveCliHook

connection, database, script = sys.argv[1:]
hook = HiveCliHook(connection, mapred_queue="etl", mapred_job_name="nightly load")
print(hook.run_cli(script, schema=database, verbose=False, hive_conf={"day": "2024-03-01"}), end="")
