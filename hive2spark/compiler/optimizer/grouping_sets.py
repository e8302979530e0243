"""Groups by all the keys first, where that leaves far fewer rows to copy for each grouping set.

SELECT a, b, count(*) FROM big GROUP BY a, b WITH CUBE
=>  SELECT a, b, sum(n) FROM (SELECT a, b, count(*) AS n FROM big GROUP BY a, b) GROUP BY a, b WITH CUBE
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.casts import cast
from hive2spark.compiler.ir.conditions import coalesced
from hive2spark.compiler.ir.expressions import Aggregate, Call, Expression, Literal, parts, rewritten
from hive2spark.compiler.ir.relations import Aggregation, Column, Relation
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.planning import Planning, described
from hive2spark.hive.types.model import BIGINT, DOUBLE, DecimalType, is_nested
from hive2spark.hive.types.parsing import MAX_PRECISION

_TIMES_FEWER = 4


def group_before_sets(tree: Relation, planning: Planning) -> Relation:
    return transformed(
        tree, lambda it: _in_two_steps(it, planning) if isinstance(it, Aggregation) and it.sets else it
    )


def _in_two_steps(aggregation: Aggregation, planning: Planning) -> Relation:
    totals = [it for it in parts(*aggregation.values.values()) if isinstance(it, Aggregate)]
    if not (all(map(_is_divisible, totals)) and planning.is_large(aggregation)):
        return aggregation
    rows = planning.estimates.of(aggregation.input)
    if rows.distinct(aggregation.keys) * _TIMES_FEWER > rows.rows:
        return aggregation
    partial: dict[Column, Expression] = {}

    def merged(total: Aggregate) -> Expression:
        if total.name == "avg":
            whole = merged(Aggregate(DOUBLE, "sum", (cast(total.arguments[0], DOUBLE),)))
            return Call(DOUBLE, "/", (whole, merged(Aggregate(BIGINT, "count", total.arguments))))
        part = planning.names.stored(total, partial, total.name)
        again = Aggregate(total.type, "sum" if total.name == "count" else total.name, (part,))
        return (
            coalesced(again, Literal(BIGINT, 0))
            if total.name == "count"
            else Call(total.type, "widen", (again,))
        )

    finals: dict[Expression, Expression] = {it: merged(it) for it in dict.fromkeys(totals)}
    values = {column: rewritten(value, finals.get) for column, value in aggregation.values.items()}
    planning.decisions.append(f"Group {described(aggregation)} by all keys before the grouping sets")
    return replace(
        aggregation, input=Aggregation(aggregation.input, aggregation.keys, partial), values=values
    )


def _is_divisible(total: Aggregate) -> bool:
    """A part's sum that has overflowed would be NULL, which the next sum would pass over."""
    may_overflow = isinstance(total.type, DecimalType) and total.type.precision == MAX_PRECISION
    is_known = total.name in ("count", "sum", "avg", "min", "max")
    return is_known and not (total.distinct or may_overflow or is_nested(total.type))
