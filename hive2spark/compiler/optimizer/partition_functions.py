"""Works out a function of partition columns once for each partition.

SELECT weekofyear(day), ... FROM sales
=>  the scan of sales has a column for weekofyear(day)
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.expressions import Call, Expression, Variable, calls_in, parts, rewritten
from hive2spark.compiler.ir.facts import certain_arguments, is_harmless
from hive2spark.compiler.ir.relations import Aggregation, Column, Compute, Relation, TableScan, columns_in
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.chains import is_plain_step, of_each_row, row_by_row, with_scan
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.catalog.foreign import is_listed
from hive2spark.hive.types.model import BINARY, INTERVALS, VOID, is_nested

_CHEAP = frozenset(
    {"=", "<>", "<", "<=", ">", ">=", "in", "and", "or", "not", "isnull", "isnotnull", "+", "-", "*"}
)
_UNHELD = (VOID, BINARY, *INTERVALS)


def derive_from_partitions(tree: Relation, planning: Planning) -> Relation:
    if not planning.capabilities.has_statistics:
        return tree
    return transformed(tree, lambda it: _derived(it, planning) if is_plain_step(it) else it)


def _derived(relation: Compute | Aggregation, planning: Planning) -> Relation:
    *_, scan = row_by_row(relation.input)
    if not (isinstance(scan, TableScan) and scan.partition_columns and is_listed(scan.table)):
        return relation
    keys, found = set(scan.partition_columns), dict[Expression, Column]()

    def column_for(part: Expression) -> Expression | None:
        if not isinstance(part, Call):
            return part
        used = columns_in([part])
        if used and used <= keys and _is_worth_holding(part):
            if part not in found:
                found[part] = planning.names.column("derived", part.type)
            return found[part]
        certain = certain_arguments(part)
        return replace(
            part,
            arguments=(
                *(rewritten(it, column_for) for it in part.arguments[:certain]),
                *part.arguments[certain:],
            ),
        )

    values = of_each_row(relation, lambda it: rewritten(it, column_for))
    if not found or scan.summary:
        return relation
    planning.decisions.append(f"Work out {len(found)} value(s) once for each partition of {scan.table.name}")
    derived = scan.derived | {column: value for value, column in found.items()}
    return with_scan(replace(relation, values=values), lambda _: replace(scan, derived=derived))


def _is_worth_holding(value: Call) -> bool:
    """A variable means something only within its rule for the parts of an array."""
    return (
        not (is_nested(value.type) or value.type in _UNHELD)
        and any(call.name not in _CHEAP for call in calls_in(value))
        and is_harmless(value)
        and not any(isinstance(part, Variable) for part in parts(value))
    )
