"""Aggregate and table functions of Hive's own machinery. They are listed, and refused by name."""

from __future__ import annotations

from hive2spark.errors import UnsupportedError
from hive2spark.types.expressions import Expression
from hive2spark.udfs.registry import Invocation, Kind, function


def _refused(names: str, kind: Kind, purpose: str) -> None:
    def bind(call: Invocation) -> Expression:
        raise UnsupportedError(f"{call.name}() is not supported: {purpose}")

    for name in names.split():
        function(name, f"{name}(...)", f"Not supported: {purpose}.", kind)(bind)


_refused("compute_stats", Kind.AGGREGATE, "it gathers column statistics for Hive's optimizer")
_refused("bloom_filter", Kind.AGGREGATE, "it builds the filters of Hive's semi-join reduction")
_refused("ewah_bitmap", Kind.AGGREGATE, "it builds Hive's bitmap indexes")
_refused("get_splits", Kind.TABLE, "it plans a query for Hive's LLAP daemons")
_refused("matchpath", Kind.TABLE, "it is a partitioned table function, which only Hive's PTF operator runs")
_refused(
    "noop noopstreaming noopwithmap noopwithmapstreaming windowingtablefunction",
    Kind.TABLE,
    "it exercises Hive's PTF operator",
)
