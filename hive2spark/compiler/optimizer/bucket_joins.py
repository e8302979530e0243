"""Joins and groups large tables bucket by bucket, with no shuffle.

    FROM a JOIN b ON a.k = b.k    with both CLUSTERED BY (k)
    =>  FROM a JOIN b ON a.k = b.k AND a.bucket = b.bucket

Spark can't be told of Hive's hash, so each scan gains a column that Spark knows its tasks to be divided by.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from hive2spark.compiler.ir.conditions import compared, conjuncts, join_keys, joined
from hive2spark.compiler.ir.expressions import Expression
from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import (
    Aggregation,
    Broadcast,
    Column,
    Filter,
    Join,
    Relation,
    TableScan,
    Unary,
    columns_in,
)
from hive2spark.compiler.ir.traversal import expressions_of, relations_in, transformed, with_sides
from hive2spark.compiler.optimizer.chains import row_by_row
from hive2spark.compiler.optimizer.known import is_preserved, only
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.catalog.formats import ORC_SERDE
from hive2spark.hive.types.model import INT, INTEGRALS, STRING

_MOST_ROWS_PER_TASK = 20_000_000


def use_buckets(tree: Relation, planning: Planning) -> Relation:
    def rewrite(relation: Relation) -> Relation:
        if isinstance(relation, Join):
            return _joined(relation, planning)
        return _grouped(relation, planning) if isinstance(relation, Aggregation) else relation

    is_bucketed = any(
        isinstance(it, TableScan) and it.table.storage.bucket_count > 1 for it in relations_in(tree)
    )
    return transformed(tree, rewrite) if is_bucketed else tree


def _joined(join: Join, planning: Planning) -> Relation:
    left, right = _leading_scan(join.left), _leading_scan(join.right)
    if not (left and right) or isinstance(join.right, Broadcast) or isinstance(join.left, Broadcast):
        return join
    keys, pairs = (_bucket_keys(left), _bucket_keys(right)), join_keys(join)[0]
    alike = [it.type for it in keys[0]] == [it.type for it in keys[1]]
    if not (alike and all(pair in pairs for pair in zip(*keys, strict=True))):
        return join
    tasks = math.gcd(*map(_tasks, (left, right)))
    if not (_may_divide(left, tasks, planning) and _may_divide(right, tasks, planning)):
        return join
    sorts = len(pairs) == 1 and keys[0][0].type in INTEGRALS
    (first, one), (second, other) = (
        _divided(side, tasks, planning.names, sorts) for side in (join.left, join.right)
    )
    planning.decisions.append(
        f"Join {left.table.name} and {right.table.name} in {tasks} buckets, with no shuffle"
    )

    condition = joined("and", [*conjuncts(join.condition), compared("=", one, other)])
    return with_sides(replace(join, condition=condition), first, second)


def _grouped(aggregation: Aggregation, planning: Planning) -> Relation:
    scan = _leading_scan(aggregation.input)
    if not scan or aggregation.sets or not set(_bucket_keys(scan)) <= set(aggregation.keys):
        return aggregation
    if not _may_divide(scan, _tasks(scan), planning):
        return aggregation
    rows, bucket = _divided(aggregation.input, _tasks(scan), planning.names)
    planning.decisions.append(f"Group {scan.table.name} in {_tasks(scan)} buckets, with no shuffle")
    return replace(aggregation, input=rows, keys=[*aggregation.keys, bucket])


def _leading_scan(relation: Relation) -> TableScan | None:
    """The bucketed scan whose rows stay in their tasks, with their keys, all the way up to the relation."""
    *_, below = row_by_row(relation)
    if (
        isinstance(below, Join)
        and not is_preserved(below, is_right=True)
        and (scan := _leading_scan(below.left))
    ):
        stays = isinstance(below.right, Broadcast) or scan.bucket in columns_in(expressions_of(below))
        return scan if stays else None
    if isinstance(below, Aggregation) and (scan := _leading_scan(below.input)):
        return scan if scan.bucket in below.keys else None
    return below if isinstance(below, TableScan) and _bucket_keys(below) else None


def _bucket_keys(scan: TableScan) -> list[Column]:
    """Empty unless keys that are equal when read had one hash. Parquet's writer mends broken UTF-8."""
    storage = scan.table.storage
    types = (*INTEGRALS, STRING) if storage.serde == ORC_SERDE else INTEGRALS
    by_name = {
        it.name: column for it, column in zip(storage.columns, scan.columns, strict=False) if it.type in types
    }
    names = [it.lower() for it in storage.bucket_columns]
    return [by_name[it] for it in names] if by_name.keys() >= set(names) else []


def _tasks(scan: TableScan) -> int:
    return scan.bucket_tasks or max(scan.table.storage.bucket_count, 1)


def _may_divide(scan: TableScan, tasks: int, planning: Planning) -> bool:
    if scan.sample or scan.ordered or scan.summary or scan.bucket_tasks not in (None, tasks) or tasks < 2:
        return False
    table = planning.estimates.of_table(scan)
    is_even = table is not None and table.is_bucketed and table.rows <= tasks * _MOST_ROWS_PER_TASK
    return is_even and scan.table.bucketing_version == 1 and planning.is_large(scan)


def _divided(relation: Relation, tasks: int, names: Names, sorts: bool = False) -> tuple[Relation, Column]:
    """The relation with its leading scan read by buckets, and the column that tells them apart."""
    scan = _leading_scan(relation)
    assert scan
    bucket = scan.bucket or names.column("bucket", INT)

    def rebuilt(operator: Relation, tests: Sequence[Expression] = ()) -> Relation:
        if operator is scan:  # Spark pushes no filter into such a scan.
            own = only(tests, set(scan.columns).__contains__)
            order = scan.columns.index(_bucket_keys(scan)[0]) if sorts else None
            return replace(scan, bucket=bucket, bucket_tasks=tasks, bucket_order=order, conditions=tuple(own))
        if isinstance(operator, Join):
            return replace(operator, left=rebuilt(operator.left))
        assert isinstance(operator, Unary)
        own = conjuncts(operator.condition) if isinstance(operator, Filter) else []
        return replace(operator, input=rebuilt(operator.input, [*tests, *own]))

    return relation if scan.bucket else rebuilt(relation), bucket
