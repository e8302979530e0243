"""Scans, resolved into the Spark views that a query names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame

from hive2spark.catalog.model import TableKind
from hive2spark.plan.queries import FILE_NAME, Scan, SplitSample, column_name
from hive2spark.quoting import quote_name
from hive2spark.runtime import jvm
from hive2spark.runtime.reading.file_scans import read_sources
from hive2spark.runtime.reading.sources import find_sources
from hive2spark.runtime.transactional.reading import one_version_each, read_transactional
from hive2spark.runtime.writing.recovery import settle

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine


@contextmanager
def scan_views(scans: Sequence[Scan], engine: Engine) -> Iterator[None]:
    """The views exist inside this block. A DataFrame made there keeps working after it."""
    catalog = engine.spark._jsparkSession.sessionState().catalog()
    resolved: list[tuple[Scan, DataFrame]] = []
    with ExitStack() as views, one_version_each():
        for scan in scans:
            # Equal scans share a relation, so that Spark can share their shuffles too.
            nameless = replace(scan, view="")
            frame = next((frame for other, frame in resolved if other == nameless), None)
            if frame is None:
                frame = scan_frame(scan, engine)
                resolved.append((nameless, frame))
            frame.createOrReplaceTempView(scan.view)
            views.callback(catalog.dropTempView, scan.view)
        yield


def scan_frame(scan: Scan, engine: Engine) -> DataFrame:
    table = scan.table
    if table.kind is TableKind.SPARK_VIEW:
        frame = _spark_view(scan, engine)
    elif table.transactional:
        frame = read_transactional(scan, engine)
    else:
        settle(table, engine)
        frame = read_sources(scan, find_sources(scan, engine), engine)
    if isinstance(scan.sample, SplitSample) and scan.sample.rows is not None:
        return frame.limit(scan.sample.rows)
    return frame


def _spark_view(scan: Scan, engine: Engine) -> DataFrame:
    columns = scan.table.columns
    frame = jvm.in_session(engine.user_spark.table(quote_name(scan.table.name)), engine.spark)
    return frame.toDF(*map(column_name, range(len(columns)))).selectExpr(
        *(f"CAST({column_name(i)} AS {columns[i].type.spark}) AS {column_name(i)}" for i in scan.columns),
        *([f"input_file_name() AS {FILE_NAME}"] if scan.with_file_name else []),
    )
