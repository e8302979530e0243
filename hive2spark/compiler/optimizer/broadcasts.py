"""Has the smaller side of a large join broadcast, where its filters leave it small.

    FROM sales JOIN returns ON ... WHERE returns.reason = 7
    =>  FROM sales JOIN /*+ BROADCAST */ (returns WHERE reason = 7) ON ...

Spark knows nothing of filters until it has shuffled both sides. A side that would not fit in memory if its
filters dropped nothing is left to Spark, so a wrong guess costs only time.
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.relations import Broadcast, Join, Relation
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.known import is_preserved
from hive2spark.compiler.optimizer.planning import Planning, described
from hive2spark.hive.settings.keys import spark_settings

_THRESHOLD = "spark.sql.autoBroadcastJoinThreshold"
_MOST_EXPECTED_BYTES = 48 * 2**20
_BYTES_PER_ENTRY = 24
_FEW_ROWS = 500_000
_COST_OF_WAITING = 0.05
"""The other side can't start until a broadcast's tables have been read, and its guess is the less sure."""


def choose_broadcasts(tree: Relation, planning: Planning) -> Relation:
    if _THRESHOLD in spark_settings(planning.settings):  # The script has said what may be broadcast.
        return tree
    return transformed(tree, lambda it: _with_broadcast(it, planning) if isinstance(it, Join) else it)


def _with_broadcast(join: Join, planning: Planning) -> Relation:
    sides, estimates = {True: join.right, False: join.left}, planning.estimates
    if any(isinstance(it, Broadcast) for it in sides.values()) or not planning.is_large(join):
        return join

    def cost(is_right: bool) -> float:
        side = sides[is_right]
        return estimates.of(side).rows + (estimates.rows_read(side) or 0) * _COST_OF_WAITING

    for is_right in sorted(sides, key=cost):
        side, rows = sides[is_right], estimates.of(sides[is_right]).rows
        may_build = not is_preserved(join, is_right=is_right) and (is_right or join.kind != "semi")
        is_small = rows <= max(_FEW_ROWS, 2 * estimates.of(sides[not is_right]).rows)
        if may_build and is_small and _fits_in_memory(side, planning):
            planning.decisions.append(f"Broadcast about {rows:,.0f} rows of {described(side)}")
            return replace(join, right=Broadcast(side)) if is_right else replace(join, left=Broadcast(side))
    return join


def _fits_in_memory(side: Relation, planning: Planning) -> bool:
    estimate, each = planning.estimates.of(side), planning.estimates.row_bytes(side) + _BYTES_PER_ENTRY
    return (
        estimate.rows * each <= _MOST_EXPECTED_BYTES
        and estimate.most * each <= planning.capabilities.broadcast_bytes
    )
