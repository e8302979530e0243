"""Scans, resolved into the Spark views that a query names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame

from hive2spark.catalog.model import TableKind
from hive2spark.errors import UnsupportedError
from hive2spark.plan.queries import FILE_NAME, Scan, SplitSample, column_name
from hive2spark.quoting import quote_name
from hive2spark.runtime import jvm
from hive2spark.runtime.files import is_local
from hive2spark.runtime.layouts import Layout, layout_of
from hive2spark.runtime.native_reader import can_read_natively, read_natively
from hive2spark.runtime.recovery import settle
from hive2spark.runtime.serde_reader import read_with_serde
from hive2spark.runtime.sizing import SMALL_INPUT_BYTES
from hive2spark.runtime.sources import Source, find_sources

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine

BYTES_PER_TASK = 32 * 2**20


@contextmanager
def scan_views(scans: Sequence[Scan], engine: Engine) -> Iterator[None]:
    """The views exist inside this block. A DataFrame made there keeps working after it."""
    catalog = engine.spark._jsparkSession.sessionState().catalog()
    resolved: list[tuple[Scan, DataFrame]] = []
    with ExitStack() as views:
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
        raise UnsupportedError(f"{table.qualified_name} is a transactional table, which can't be read yet")
    else:
        settle(table, engine)
        frame = _files(scan, find_sources(scan, engine), engine)
    if isinstance(scan.sample, SplitSample) and scan.sample.rows is not None:
        return frame.limit(scan.sample.rows)
    return frame


def _files(scan: Scan, sources: Sequence[Source], engine: Engine) -> DataFrame:
    laid_out = [(layout_of(source, scan.table), source) for source in sources]
    if not scan.ordered:
        laid_out.sort(key=lambda pair: repr(pair[0]))
    frames = [
        _read(scan, layout, [source for _, source in run], engine)
        for layout, run in groupby(laid_out, key=lambda pair: pair[0])
    ]
    frame = reduce(DataFrame.union, frames) if frames else _no_rows(scan, engine)
    return _in_fewer_tasks(frame, scan, sources, engine)


def _in_fewer_tasks(frame: DataFrame, scan: Scan, sources: Sequence[Source], engine: Engine) -> DataFrame:
    """Each small file would be a task of its own."""
    files = [file for source in sources for file in source.files]
    if scan.ordered and not all(is_local(file.location) for file in files):
        return frame  # Spark groups files by host, which changes their order.
    size = sum(file.size for file in files)
    if size <= SMALL_INPUT_BYTES:
        return frame.coalesce(1)
    tasks = engine.cores + size // BYTES_PER_TASK
    return frame.coalesce(tasks) if len(files) > 2 * tasks else frame


def _read(scan: Scan, layout: Layout, sources: Sequence[Source], engine: Engine) -> DataFrame:
    read = read_natively if can_read_natively(scan, layout, sources, engine) else read_with_serde
    return read(scan, layout, sources, engine)


def _no_rows(scan: Scan, engine: Engine) -> DataFrame:
    columns = [f"CAST(NULL AS {scan.table.columns[i].type.spark}) AS {column_name(i)}" for i in scan.columns]
    return engine.spark.sql(f"SELECT {', '.join([*columns, f'STRING(NULL) AS {FILE_NAME}'])} WHERE false")


def _spark_view(scan: Scan, engine: Engine) -> DataFrame:
    columns = scan.table.columns
    frame = jvm.in_session(engine.user_spark.table(quote_name(scan.table.name)), engine.spark)
    return frame.toDF(*map(column_name, range(len(columns)))).selectExpr(
        *(f"CAST({column_name(i)} AS {columns[i].type.spark}) AS {column_name(i)}" for i in scan.columns),
        *([f"input_file_name() AS {FILE_NAME}"] if scan.with_file_name else []),
    )
