"""hive2spark in processes of its own."""

import os
import sys

QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
COMMAND = [sys.executable, "-m", "hive2spark"]


def environment(folder):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_GATEWAY")}
    return inherited | {"HIVE2SPARK_HOME": str(folder), "JAVA_TOOL_OPTIONS": QUICK_JVM}
