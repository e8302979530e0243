"""Turns a scan's key filters into a filter on its partitions, by running the queries for their keys."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from pyspark.sql import DataFrame

from hive2spark.backends.classic.spark.frames import collect_strings
from hive2spark.plan.queries import KeyFilter, Query, Scan, column_name

_MOST_KEYS = 10_000


def narrowed(scan: Scan, frame_of: Callable[[Query], DataFrame]) -> Scan:
    tests = [scan.partition_filter, *(_test(it, frame_of(it.keys)) for it in scan.key_filters)]
    condition = " AND ".join(f"({it})" for it in tests if it)
    return replace(scan, partition_filter=condition or None, key_filters=())


def _test(wanted: KeyFilter, keys: DataFrame) -> str | None:
    """None if there are too many. More than one for a comparison is an error, which the query will raise."""
    (field,), is_list = wanted.keys.columns, wanted.operator == "in"
    texts = keys.selectExpr(f"coalesce(concat('x', hex(CAST({column_name(0)} AS STRING))), '')")
    found = collect_strings(texts.limit(_MOST_KEYS + 1))
    if is_list and len(found) > _MOST_KEYS:  # Only then is a shuffle worth its time.
        found = collect_strings(texts.distinct().limit(_MOST_KEYS + 1))
    if len(found) > (_MOST_KEYS if is_list else 1):
        return None
    values = [f"CAST(CAST(X'{it[1:]}' AS STRING) AS {field.type.spark})" for it in sorted(set(found)) if it]
    return f"{wanted.value} {wanted.operator} ({', '.join(values)})" if values else "FALSE"
