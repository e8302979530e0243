"""A table's scan as a backend is told of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from hive2spark.compiler.ir.conditions import joined
from hive2spark.compiler.ir.expressions import Expression, Reference, rewritten
from hive2spark.compiler.ir.relations import Column, Subquery, TableScan, columns_in
from hive2spark.plan.queries import BUCKET, FILE_NAME, ROW_COUNT, KeyFilter, Query, Scan, column_name
from hive2spark.plan.usage import WHOLE, Usage


def planned_scan(
    scan: TableScan,
    view: str,
    needed: set[Column],
    usages: Mapping[Column, Usage],
    sql_of: Callable[[Expression], str],
    query_of: Callable[[Subquery], Query],
) -> tuple[Scan, dict[Column, str]]:
    """The scan that gives the needed columns, and the name of each in its view."""
    row_filter = joined("and", scan.conditions) if scan.conditions else None
    derived = {column: value for column, value in scan.derived.items() if column in needed}
    tests = [scan.partition_filter, row_filter, *(it.value for it in scan.key_tests), *derived.values()]
    needed = needed | columns_in(filter(None, tests))
    positions = tuple(at for at, column in enumerate(scan.columns) if column in needed)
    names = {scan.columns[at]: column_name(at) for at in positions}

    def over_view(value: Expression) -> str:
        return sql_of(_renamed(value, names))

    seen = ((at, usages.get(scan.columns[at], WHOLE)) for at in positions)
    planned = Scan(
        view,
        scan.table,
        positions,
        partition_filter=over_view(scan.partition_filter) if scan.partition_filter else None,
        sample=scan.sample,
        with_file_name=scan.file_name in needed,
        ordered=scan.ordered,
        partition_pattern=scan.partition_pattern,
        buckets=scan.buckets,
        views=scan.views,
        partly_seen=tuple((at, usage) for at, usage in seen if usage and not usage.is_whole),
        row_filter=over_view(row_filter) if row_filter else None,
        limit=scan.limit,
        key_filters=tuple(
            KeyFilter(over_view(it.value), it.operator, query_of(it.keys)) for it in scan.key_tests
        ),
        summary=scan.summary,
        partition_order=scan.partition_order,
        derived=tuple((column.name, over_view(value)) for column, value in derived.items()),
        bucket_tasks=scan.bucket_tasks,
        bucket_order=scan.bucket_order,
    )
    added = {scan.file_name: FILE_NAME, scan.row_count: ROW_COUNT, scan.bucket: BUCKET}
    added |= {column: column.name for column in derived}
    return planned, names | {column: name for column, name in added.items() if column and column in needed}


def _renamed(expression: Expression, names: Mapping[Column, str]) -> Expression:
    return rewritten(
        expression, lambda part: Reference(part.type, names[part]) if isinstance(part, Column) else None
    )
