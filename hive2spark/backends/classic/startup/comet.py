"""Starting Spark with DataFusion Comet in it, turned off until a query is known to suit it."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

import pyspark

from hive2spark.backends.classic.startup.jars import fetch_jar
from hive2spark.errors import UnsupportedError

KEY = "hive2spark.comet"
SPARK_WITH_COMET = "4.1"
STARTED = "spark.hive2spark.comet"

_VERSION = "1.2.0"
_CLASS_PATH = "spark.driver.extraClassPath"


def comet_conf(conf: Mapping[str, str], *, is_own_jvm: bool) -> dict[str, str]:
    """What to add to Spark's settings. `is_own_jvm` says that we start one JVM for driver and executor."""
    if not pyspark.__version__.startswith(f"{SPARK_WITH_COMET}.") or sys.platform != "linux":
        hint = "pip install 'hive2spark[comet]' chooses that Spark."
        raise UnsupportedError(f"{KEY} needs Linux and Spark {SPARK_WITH_COMET}", hint=hint)
    if not is_own_jvm or conf.keys() & {"spark.plugins", "spark.shuffle.manager"}:
        raise UnsupportedError(
            f"{KEY} is only for a local Spark that hive2spark starts, with no other plugin"
        )
    jar = fetch_jar(f"org.apache.datafusion:comet-spark-spark{SPARK_WITH_COMET}_2.13:{_VERSION}")
    return {
        STARTED: "true",
        _CLASS_PATH: os.pathsep.join(filter(None, [conf.get(_CLASS_PATH), str(jar)])),
        "spark.plugins": "org.apache.spark.CometPlugin",
        "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": conf.get("spark.memory.offHeap.size", "4g"),
        "spark.comet.enabled": "false",
    }
