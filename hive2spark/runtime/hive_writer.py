"""A DataFrame's rows to files, through a Hive SerDe. All use of Spark's write internals is here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from hive2spark.runtime import jvm

_COMMAND = "org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand"
_HIVE_PLAN = "org.apache.hadoop.hive.ql.plan"
_HIVES_PARQUET = {
    "spark.sql.parquet.writeLegacyFormat": "true",
    "spark.sql.parquet.outputTimestampType": "INT96",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
    "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY",
}


@dataclass(frozen=True)
class HiveFormat:
    input_format: str
    output_format: str
    properties: Mapping[str, str]
    """The schema, the SerDe's class and the table's properties."""
    compressed: bool
    options: Mapping[str, str]
    """Hadoop settings for the job."""
    spark_parquet_names: Sequence[str] = ()
    """The columns' names, if Spark's own Parquet writer is to stand in for the SerDe."""


def write_files(frame: DataFrame, folder: str, hive_format: HiveFormat, keys: Sequence[str] = ()) -> None:
    """Write a file for each task. The `keys` are the frame's last columns, and name folders instead."""
    path = jvm.java_class("org.apache.hadoop.fs.Path")(folder)
    if hive_format.spark_parquet_names:
        frame = frame.toDF(*hive_format.spark_parquet_names, *keys)
        for key, value in _HIVES_PARQUET.items():
            frame.sparkSession.conf.set(key, value)
    plan = frame._jdf.queryExecution().analyzed()
    command = jvm.construct(
        _COMMAND,
        outputPath=path,
        staticPartitions=jvm.scala_map({}),
        ifPartitionNotExists=False,
        partitionColumns=plan.output().takeRight(len(keys)),
        bucketSpec=jvm.option(None),
        fileFormat=_file_format(path, hive_format),
        options=jvm.scala_map(
            {**hive_format.options, "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false"}
        ),
        query=plan,
        mode=jvm.java_class("org.apache.spark.sql.SaveMode").Append,
        catalogTable=jvm.option(None),
        fileIndex=jvm.option(None),
        outputColumnNames=jvm.scala_seq(frame.columns),
    )
    jvm.frame_of(command, frame.sparkSession)  # A command runs as soon as it is analysed.


def _file_format(path: Any, hive_format: HiveFormat) -> Any:
    if hive_format.spark_parquet_names:
        return jvm.java_class("org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat")()
    properties = jvm.java_class("java.util.Properties")()
    for key, value in hive_format.properties.items():
        properties.setProperty(key, value)
    classes = map(jvm.load_class, (hive_format.input_format, hive_format.output_format))
    description = jvm.java_class(f"{_HIVE_PLAN}.TableDesc")(*classes, properties)
    sink = jvm.java_class(f"{_HIVE_PLAN}.FileSinkDesc")(path, description, hive_format.compressed)
    return jvm.java_class("org.apache.spark.sql.hive.execution.HiveFileFormat")(sink)


def input_size(frame: DataFrame) -> int:
    """The bytes that the frame reads, as far as Spark knows. It takes an unknown size to be huge."""
    found = frame._jdf.queryExecution().analyzed().collectLeaves()
    leaves = (found.apply(i) for i in range(found.size()))
    return sum(int(it.computeStats().sizeInBytes()) for it in leaves if it.nodeName() != "CTERelationRef")
