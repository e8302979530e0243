"""Keeps Spark from setting room aside for a huge LIMIT.

    SELECT * FROM t ORDER BY k LIMIT 1000000000
    =>  SELECT * FROM (SELECT * FROM t DISTRIBUTE BY TRUE SORT BY k) LATERAL VIEW stack(1, 0) LIMIT 1000000000

Over a sort or a window, each of Spark's tasks starts with an array of twice the limit, however few the rows.
It can't see either through a generator. One task then does the sort, as in Hive, since rows that several had
sorted could reach the limit in any order.
"""

from dataclasses import replace

from hive2spark.compiler.ir.expressions import TableFunction
from hive2spark.compiler.ir.literals import TRUE
from hive2spark.compiler.ir.relations import Compute, Filter, Generate, Limit, Relation, Sort, Windowed
from hive2spark.compiler.ir.traversal import transformed, with_inputs
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.types.model import INT

_MOST_TOP_ROWS = 2_000_000


def spare_huge_limits(tree: Relation, planning: Planning) -> Relation:
    def spared(limit: Relation) -> Relation:
        if not (isinstance(limit, Limit) and limit.skipped + limit.count > _MOST_TOP_ROWS):
            return limit
        one_row, unused = TableFunction(INT, "one_row"), planning.names.column("unused", INT)
        return replace(limit, input=Generate(_sorted_in_one_task(limit.input), one_row, [unused]))

    return transformed(tree, spared)


def _sorted_in_one_task(relation: Relation) -> Relation:
    if isinstance(relation, Compute | Filter | Generate) and not isinstance(relation, Windowed):
        return with_inputs(relation, _sorted_in_one_task)
    if isinstance(relation, Sort) and relation.keys:
        return replace(relation, total=False, distribution=[TRUE])
    return relation
