"""Lets conditional counts of one column's distinct values share their work.

    count(DISTINCT u), count(DISTINCT CASE WHEN paid THEN u END)
    =>  count(DISTINCT u), count(DISTINCT u) FILTER (WHERE paid)

Spark copies each row once for each different argument.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from hive2spark.compiler.ir.expressions import Aggregate, Call, Expression, Literal, parts, rewritten
from hive2spark.compiler.ir.facts import is_repeatable
from hive2spark.compiler.ir.relations import Aggregation, Column, Relation
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.types.model import BIGINT


def share_distinct_counts(tree: Relation, planning: Planning) -> Relation:
    return transformed(tree, lambda it: _shared(it, planning) if isinstance(it, Aggregation) else it)


def _shared(aggregation: Aggregation, planning: Planning) -> Relation:
    counted = {part: found for part in parts(*aggregation.values.values()) if (found := _counted(part))}
    uses = Counter(column for column, _ in counted.values())
    shared: dict[Expression, Expression] = {
        part: Aggregate(BIGINT, "count_distinct_where", (column, condition))
        for part, (column, condition) in counted.items()
        if condition and uses[column] > 1
    }
    if not shared or aggregation.sets:
        return aggregation
    planning.decisions.append(f"Share the distinct values of {len(shared)} conditional count(s)")
    return replace(
        aggregation, values={name: rewritten(it, shared.get) for name, it in aggregation.values.items()}
    )


def _counted(part: Expression) -> tuple[Column, Expression | None] | None:
    """The column of a count of distinct values, and the condition under which a row's value counts."""
    match part:
        case Aggregate(name="count", distinct=True, arguments=(value,)) if is_repeatable(value):
            match value:
                case Column():
                    return value, None
                case Call(
                    name="when" | "if",
                    arguments=(test, Column() as column) | (test, Column() as column, Literal(value=None)),
                ):
                    return column, test
    return None
