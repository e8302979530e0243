"""Works out a scalar subquery's value in its aggregation, and not in a SELECT above that.

    (SELECT 2 * total FROM (SELECT sum(x) AS total FROM u WHERE u.k = t.k))
    =>  (SELECT 2 * sum(x) FROM u WHERE u.k = t.k)

Spark joins the second to the outer rows once, but reads those twice for the first.
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.expressions import Expression, parts, rewritten
from hive2spark.compiler.ir.facts import is_volatile
from hive2spark.compiler.ir.relations import Aggregation, Column, Compute, Relation, Subquery, columns_in
from hive2spark.compiler.ir.traversal import transformed, with_subqueries
from hive2spark.compiler.optimizer.planning import Planning


def merge_scalar_totals(tree: Relation, planning: Planning) -> Relation:
    return transformed(tree, lambda relation: with_subqueries(relation, _merged))


def _merged(query: Subquery) -> Relation:
    relation = query.relation
    if not (
        query.is_scalar and type(relation) is Compute and isinstance(totals := relation.input, Aggregation)
    ):
        return relation
    values = relation.values.values()
    if (
        totals.keys
        or not columns_in(values) <= totals.values.keys()
        or any(map(is_volatile, values))
        or any(isinstance(part, Subquery) for part in parts(*values))
    ):
        return relation

    def total(part: Expression) -> Expression | None:
        return totals.values[part] if isinstance(part, Column) else None

    return replace(
        totals, values={column: rewritten(value, total) for column, value in relation.values.items()}
    )
