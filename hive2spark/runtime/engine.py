"""What steps run on."""

from __future__ import annotations

from typing import Any

from pyspark.sql import SparkSession

from hive2spark.context import Context
from hive2spark.runtime.files import Files


class Engine:
    spark: SparkSession
    """A session of our own on the user's SparkContext, so that the user's settings stay theirs."""
    user_spark: SparkSession
    context: Context
    files: Files
    jvm: Any
    hadoop_conf: Any
