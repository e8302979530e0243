"""Starting Spark with DataFusion Comet in it, turned off until a query is known to suit it."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

import pyspark

from hive2spark.backends.classic.startup.jars import fetch_jar
from hive2spark.errors import UnsupportedError

KEY = "hive2spark.comet"
SPARKS_WITH_COMET = ("3.5", "4.0", "4.1")
STARTED = "spark.hive2spark.comet"

_VERSION = "1.2.0"
_CLASS_PATH = "spark.driver.extraClassPath"


def comet_conf(conf: Mapping[str, str], *, is_own_jvm: bool) -> dict[str, str]:
    """What to add to Spark's settings. `is_own_jvm` says that we start one JVM for driver and executor."""
    line = ".".join(pyspark.__version__.split(".")[:2])
    if line not in SPARKS_WITH_COMET or sys.platform != "linux":
        hint = f"It needs Linux, and Spark {', '.join(SPARKS_WITH_COMET)}: pip install 'hive2spark[comet]'."
        raise UnsupportedError(f"Comet {_VERSION} has no build for Spark {line} on {sys.platform}", hint=hint)
    if not is_own_jvm or conf.keys() & {"spark.plugins", "spark.shuffle.manager"}:
        raise UnsupportedError(
            f"{KEY} is only for a local Spark that hive2spark starts, with no other plugin"
        )
    jar = fetch_jar(
        f"org.apache.datafusion:comet-spark-spark{line}_{'2.12' if line == '3.5' else '2.13'}:{_VERSION}"
    )
    return {
        STARTED: "true",
        _CLASS_PATH: os.pathsep.join(filter(None, [conf.get(_CLASS_PATH), str(jar)])),
        "spark.plugins": "org.apache.spark.CometPlugin",
        "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": conf.get("spark.memory.offHeap.size", "4g"),
        "spark.comet.enabled": "false",
    }
