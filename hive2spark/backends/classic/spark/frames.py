"""DataFrames by way of Spark's own plans."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from hive2spark.backends.classic.sizing import SMALL_INPUT_BYTES
from hive2spark.backends.classic.spark.jvm import java_class, java_strings, python_strings, scala_object


def physical_plan(frame: DataFrame) -> str:
    return str(frame._jdf.queryExecution().executedPlan().toString())


def most_rows(frame: DataFrame) -> int | None:
    """The number of rows that a LIMIT or an aggregate caps it at."""
    most = frame._jdf.queryExecution().analyzed().maxRows()
    return int(most.get()) if most.isDefined() else None


def input_size(frame: DataFrame) -> int:
    """The bytes that the frame reads, as far as Spark knows. It takes an unknown size to be huge."""
    plan = frame._jdf.queryExecution().analyzed()
    subqueries = plan.subqueriesAll()
    total = 0
    for root in (plan, *map(subqueries.apply, range(subqueries.size()))):
        found = root.collectLeaves()
        total += sum(_leaf_size(found.apply(at)) for at in range(found.size()))
    return total


def _leaf_size(leaf: Any) -> int:
    """The size of its files, unless those are small but hold many rows."""
    if (name := leaf.nodeName()) == "CTERelationRef":
        return 0
    if (
        name == "LogicalRelation"
        and (files := leaf.relation()).getClass().getSimpleName() == "HadoopFsRelation"
    ):
        size = int(files.location().sizeInBytes())
        return size if size > SMALL_INPUT_BYTES else min(int(files.sizeInBytes()), 2 * SMALL_INPUT_BYTES)
    return int(leaf.computeStats().sizeInBytes())


def without_plain_limit(rows: DataFrame) -> tuple[DataFrame, int | None]:
    """The rows under a LIMIT with no sort, and its count. Only at a plan's top does it spare files."""
    plan = rows._jdf.queryExecution().analyzed()
    if plan.nodeName() != "GlobalLimit" or _is_sorted(plan):
        return rows, None
    return frame_of(plan.child().child(), rows.sparkSession), int(plan.maxRows().get())


def _is_sorted(plan: Any) -> bool:
    children = plan.children()
    return bool(plan.nodeName() == "Sort" or (children.size() == 1 and _is_sorted(children.head())))


def frame_of(plan: Any, spark: SparkSession) -> DataFrame:
    """The DataFrame of a logical plan."""
    package = spark._jsparkSession.getClass().getPackage().getName()  # `classic` from Spark 4 on.
    return DataFrame(scala_object(f"{package}.Dataset").ofRows(spark._jsparkSession, plan), spark)


def in_session(frame: DataFrame, spark: SparkSession) -> DataFrame:
    """The same rows, as a DataFrame of another session. Its expressions keep the meaning they were given."""
    return frame_of(frame._jdf.queryExecution().analyzed(), spark)


def frame_of_strings(rows: Sequence[str], spark: SparkSession) -> DataFrame:
    """A DataFrame of one column, `value`, that Spark evaluates in the driver."""
    strings = spark._jsparkSession.createDataset(java_strings(rows), _string_encoder())
    return DataFrame(strings.toDF(), spark)


def collect_strings(frame: DataFrame) -> list[str]:
    """The rows of a DataFrame of one string column that has no NULL."""
    return python_strings(getattr(frame._jdf, "as")(_string_encoder()).collectAsList())


@cache
def _string_encoder() -> Any:
    return java_class("org.apache.spark.sql.Encoders").STRING()


def unoptimized(frame: DataFrame) -> tuple[Any, Any]:
    """The frame's attributes and its RDD, into which the optimizer of a later plan can't see."""
    execution = frame._jdf.queryExecution()
    return execution.analyzed().output(), execution.toRdd()


def release_checkpoint(checkpoint: DataFrame) -> None:
    checkpoint._jdf.queryExecution().analyzed().rdd().unpersist(False)


def fields_as_json(frame: DataFrame) -> list[Any]:
    """PySpark has no class for some of Spark's types."""
    return list(json.loads(frame._jdf.schema().json())["fields"])


def input_files(frame: DataFrame) -> list[str]:
    return python_strings(frame._jdf.inputFiles())


def type_as_json(sql: str) -> Any:
    """A Spark type as Delta's log spells it."""
    return json.loads(java_class("org.apache.spark.sql.types.DataType").fromDDL(sql).json())


def type_from_json(stored: Any) -> str:
    return str(java_class("org.apache.spark.sql.types.DataType").fromJson(json.dumps(stored)).catalogString())
