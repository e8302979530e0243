"""Scans whose tasks each have whole buckets, so that Spark joins and groups them with no shuffle."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import DataFrame

from hive2spark.backends.classic.run import Run
from hive2spark.backends.classic.scan.file_guarantees import Facts
from hive2spark.backends.classic.scan.layouts import layout_of
from hive2spark.backends.classic.scan.sources import Source
from hive2spark.backends.classic.spark.file_order import by_bucket
from hive2spark.hive.catalog.model import Table
from hive2spark.plan.queries import BUCKET, Scan, column_name

BY_BUCKETS = {"spark.sql.requireAllClusterKeysForCoPartition": "false"}


def with_buckets(
    scans: Sequence[Scan], reads: Sequence[tuple[DataFrame, Sequence[Source]]], run: Run
) -> list[DataFrame]:
    """Each scan's frame, with `BUCKET` if it is wanted. If one can't be divided, that is 0 in them all."""
    frames = [frame for frame, _ in reads]
    wanted = {at: scan.bucket_tasks for at, scan in enumerate(scans) if scan.bucket_tasks}
    divided = {at: _divided(scans[at], *reads[at], tasks, run) for at, tasks in wanted.items()}
    for at, frame in divided.items():
        frames[at] = (
            frame if frame and all(divided.values()) else frames[at].selectExpr("*", f"0 AS {BUCKET}")
        )
    return frames


def is_bucketed(source: Source, table: Table) -> bool:
    return Facts.BUCKETED in source.facts and layout_of(source, table).is_columnar


def _divided(
    scan: Scan, frame: DataFrame, sources: Sequence[Source], tasks: int, run: Run
) -> DataFrame | None:
    if not all(is_bucketed(it, scan.table) for it in sources):
        return None
    order = [] if scan.bucket_order is None else [column_name(scan.bucket_order)]
    return by_bucket(frame.where(scan.row_filter) if scan.row_filter else frame, sources, tasks, order, run)
