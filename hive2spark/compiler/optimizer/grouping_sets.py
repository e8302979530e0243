"""Groups by all the keys first, where that leaves far fewer rows to copy for each grouping set.

SELECT a, b, count(*) FROM big GROUP BY a, b WITH CUBE
=>  SELECT a, b, sum(n) FROM (SELECT a, b, count(*) AS n FROM big GROUP BY a, b) GROUP BY a, b WITH CUBE
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.relations import Aggregation, Relation
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.partial_totals import in_two_steps, is_divisible
from hive2spark.compiler.optimizer.planning import Planning, described

_TIMES_FEWER = 4


def group_before_sets(tree: Relation, planning: Planning) -> Relation:
    return transformed(
        tree, lambda it: _grouped_first(it, planning) if isinstance(it, Aggregation) and it.sets else it
    )


def _grouped_first(aggregation: Aggregation, planning: Planning) -> Relation:
    if not (all(map(is_divisible, aggregation.totals)) and planning.is_large(aggregation)):
        return aggregation
    rows = planning.estimates.of(aggregation.input)
    if rows.distinct(aggregation.keys) * _TIMES_FEWER > rows.rows:
        return aggregation
    partial, final = in_two_steps(aggregation, planning.names)
    planning.decisions.append(f"Group {described(aggregation)} by all keys before the grouping sets")
    return replace(final, input=Aggregation(aggregation.input, aggregation.keys, partial))
