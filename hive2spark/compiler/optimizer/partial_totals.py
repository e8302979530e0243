"""An aggregation in two steps: totals of parts of each group, and then the totals of those."""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.casts import cast
from hive2spark.compiler.ir.conditions import coalesced
from hive2spark.compiler.ir.expressions import Aggregate, Call, Expression, Literal, rewritten
from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import Aggregation, Column
from hive2spark.hive.types.model import BIGINT, DOUBLE, DecimalType, is_nested
from hive2spark.hive.types.parsing import MAX_PRECISION

PLAIN_TOTALS = ("count", "sum", "avg", "min", "max")


def is_divisible(total: Aggregate) -> bool:
    """A part's sum that has overflowed would be NULL, which the next sum would pass over."""
    may_overflow = isinstance(total.type, DecimalType) and total.type.precision == MAX_PRECISION
    return total.name in PLAIN_TOTALS and not (total.distinct or may_overflow or is_nested(total.type))


def in_two_steps(aggregation: Aggregation, names: Names) -> tuple[dict[Column, Expression], Aggregation]:
    """The values of the first step, and the aggregation as the second."""
    partial: dict[Column, Expression] = {}

    def merged(total: Aggregate) -> Expression:
        if total.name == "avg":
            whole = merged(Aggregate(DOUBLE, "sum", (cast(total.arguments[0], DOUBLE),)))
            return Call(DOUBLE, "/", (whole, merged(Aggregate(BIGINT, "count", total.arguments))))
        part = names.stored(total, partial, total.name)
        if total.name == "count":
            return coalesced(Aggregate(BIGINT, "sum", (part,)), Literal(BIGINT, 0))
        return Call(total.type, "widen", (Aggregate(total.type, total.name, (part,)),))

    finals: dict[Expression, Expression] = {it: merged(it) for it in aggregation.totals}
    values = {column: rewritten(value, finals.get) for column, value in aggregation.values.items()}
    return partial, replace(aggregation, values=values)
