"""Takes conversions out of a join's inner loop.

    FROM a JOIN b ON a.k = b.k AND to_date(a.seen) < b.day
    =>  FROM (SELECT *, to_date(seen) AS operand FROM a) JOIN b ON a.k = b.k AND operand < b.day

Spark works out keys once for each row, but the rest of the condition for each pair of rows.
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.conditions import conjuncts, join_keys, joined
from hive2spark.compiler.ir.expressions import Call, Expression
from hive2spark.compiler.ir.facts import is_harmless
from hive2spark.compiler.ir.relations import Column, Join, Relation, columns_in, with_values
from hive2spark.compiler.ir.traversal import outputs_of, transformed, with_sides
from hive2spark.compiler.optimizer.planning import Planning

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "<=>", "between")


def hoist_join_operands(tree: Relation, planning: Planning) -> Relation:
    return transformed(tree, lambda it: _hoisted(it, planning) if isinstance(it, Join) else it)


def _hoisted(join: Join, planning: Planning) -> Relation:
    keys, rest = join_keys(join)
    if not (join.condition and rest and planning.is_large(join)):
        return join
    sides = join.left, join.right
    left, right = map(planning.estimates.of, sides)
    pairs = left.joined(right, keys).rows
    owned = [
        set(outputs_of(side)) if pairs > 2 * it.rows else set()
        for side, it in zip(sides, (left, right), strict=True)
    ]
    values: tuple[dict[Column, Expression], ...] = ({}, {})

    def operand(value: Expression) -> Expression:
        used = columns_in([value])
        for columns, computed in zip(owned, values, strict=True):
            if used and used <= columns and is_harmless(value):
                return planning.names.stored(value, computed, "operand")
        return value

    def test(term: Expression) -> Expression:
        if not (term in rest and isinstance(term, Call) and term.name in _COMPARISONS):
            return term
        return replace(term, arguments=tuple(map(operand, term.arguments)))

    join = replace(join, condition=joined("and", map(test, conjuncts(join.condition))))
    return with_sides(join, *map(with_values, sides, values))
