"""Takes conversions out of a join's inner loop.

    FROM a JOIN b ON a.k = b.k AND to_date(a.seen) < b.day
    =>  FROM (SELECT *, to_date(seen) AS operand FROM a) JOIN b ON a.k = b.k AND operand < b.day

    SELECT year(c.born), ... FROM sales JOIN /*+ BROADCAST */ customers c ON ...
    =>  SELECT derived, ... FROM sales JOIN (SELECT *, year(born) AS derived FROM customers) ON ...

Spark works out keys once for each row, but all else for each pair of rows.
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.conditions import conjuncts, join_keys, joined
from hive2spark.compiler.ir.expressions import Call, Expression
from hive2spark.compiler.ir.facts import is_harmless
from hive2spark.compiler.ir.relations import Broadcast, Column, Join, Relation, columns_in, with_values
from hive2spark.compiler.ir.traversal import outputs_of, transformed, with_inputs, with_sides
from hive2spark.compiler.optimizer.chains import hoisted, is_plain_step, row_by_row
from hive2spark.compiler.optimizer.planning import Planning

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "<=>", "between")
_TIMES_FEWER = 4


def hoist_join_operands(tree: Relation, planning: Planning) -> Relation:
    return transformed(tree, lambda it: _hoisted(it, planning) if isinstance(it, Join) else it)


def compute_before_broadcasts(tree: Relation, planning: Planning) -> Relation:
    def rewrite(step: Relation) -> Relation:
        if not (is_plain_step(step) and (sides := _broadcasts(step.input)) and planning.is_large(step)):
            return step
        rows = planning.estimates.of(step.input).rows
        for side in (it for it in sides if _TIMES_FEWER * planning.estimates.of(it).rows < rows):
            step, values = hoisted(step, set(outputs_of(side)), planning.names)
            step = replace(step, input=_with_values(step.input, side, values))
        return step

    return transformed(tree, rewrite)


def _hoisted(join: Join, planning: Planning) -> Relation:
    keys, rest = join_keys(join)
    if not (join.condition and rest and planning.is_large(join)):
        return join
    sides = join.left, join.right
    left, right = map(planning.estimates.of, sides)
    pairs = left.joined(right, keys).rows
    owned = [
        set(outputs_of(side)) if pairs > _TIMES_FEWER * it.rows else set()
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


def _broadcasts(relation: Relation) -> list[Broadcast]:
    """Those whose rows reach the relation as they are. An outer join's NULLs would stand for a value too."""
    *_, below = row_by_row(relation)
    if isinstance(below, Join) and below.kind in ("inner", "left"):
        return _broadcasts(below.left) + (_broadcasts(below.right) if below.kind == "inner" else [])
    return [below] if isinstance(below, Broadcast) else []


def _with_values(relation: Relation, side: Broadcast, values: dict[Column, Expression]) -> Relation:
    if relation is side:
        return Broadcast(with_values(side.input, values))
    if side not in _broadcasts(relation):
        return relation
    rebuilt = with_inputs(relation, lambda it: _with_values(it, side, values))
    return with_sides(rebuilt, rebuilt.left, rebuilt.right) if isinstance(rebuilt, Join) else rebuilt
