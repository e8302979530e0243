"""Running a query on DataFusion Comet, where its files' footers prove that Comet reads them as Hive does."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import DataFrame

from hive2spark.backends.classic.run import Run
from hive2spark.backends.classic.scan.footers import footers_of
from hive2spark.backends.classic.scan.inputs import Input
from hive2spark.backends.classic.scan.layouts import layout_of
from hive2spark.backends.classic.scan.line_skipping import counts_lines
from hive2spark.backends.classic.scan.stored import Traits
from hive2spark.backends.classic.sizing import SMALL_INPUT_BYTES
from hive2spark.backends.classic.spark.frames import unoptimized
from hive2spark.backends.classic.spark.private_session import with_settings
from hive2spark.backends.classic.spark.serde_rdd import rdd_frame
from hive2spark.hive.catalog.formats import PARQUET

_ON = {"spark.comet.enabled": "true"}


def on_comet(frame: DataFrame, inputs: Sequence[Input], size: int, run: Run) -> DataFrame:
    """The same rows. What is then done with them, such as printing or storing them, is Spark's own work."""
    if run.is_lazy or size <= SMALL_INPUT_BYTES or not all(_suits(it, run) for it in inputs):
        return frame
    if not run.may_read:  # It is for EXPLAIN, and making the RDD would run all but the last stage.
        return with_settings(frame, _ON)
    with run.spark_settings.holding(_ON):
        return rdd_frame(*unoptimized(frame), size, run)


def _suits(read: Input, run: Run) -> bool:
    """Comet turns no old date from Hive's calendar, and has rules of its own for a changed type."""
    scan, table = read.scan, read.scan.table
    layouts = {layout_of(it, table) for it in read.sources}
    if scan.bucket_tasks or scan.with_file_name or scan.ordered:
        return False
    if not all(
        it.is_columnar and it.columnar_format == PARQUET and not counts_lines(it, read.sources)
        for it in layouts
    ):
        return False
    wanted = {(it.name, it.type) for at, it in enumerate(table.storage.columns) if at in scan.columns}
    files = [file for it in read.sources for file in it.files if file.size]
    return all(
        Traits.OLD_DATES not in it.traits
        and not it.schema.has_twins
        and wanted <= {(column.name, column.type) for column in it.schema.columns}
        for it in footers_of(files, PARQUET, table, run).values()
    )
