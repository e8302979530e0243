"""Which queries have only operations and types that DataFusion Comet computes just as Spark does.

Left out are what its guide lists as differing or opt-in: times and zones, casts of text, regular expressions,
and stored floating point, with its NaN and two zeros.
"""

from __future__ import annotations

from collections.abc import Sequence

from hive2spark.compiler.ir.expressions import Call, calls_in
from hive2spark.compiler.ir.relations import Column, Relation, Script, SharedScan, TableScan
from hive2spark.compiler.ir.traversal import common_sources, expressions_of, relations_in
from hive2spark.compiler.ir.usage import usage_of_columns
from hive2spark.hive.types.model import BIGINT, BOOLEAN, DATE, INT, STRING, TIMESTAMP, DecimalType, is_text

_OPERATIONS = frozenset(
    {
        *("=", "<>", "<", "<=", ">", ">=", "<=>", "between", "in", "like", "isnull", "isnotnull"),
        *("and", "or", "not", "and_unless_null", "if", "when", "case", "coalesce", "unless_null"),
        *("+", "-", "*", "/", "negative", "abs", "cast", "widen", "exists", "in_query", "year"),
        *("count", "sum", "avg", "decimal_mean", "min", "max", "grouping", "grouping_id", "over", "rank"),
    }
)
_STORED = (BOOLEAN, INT, BIGINT, DATE, STRING)


def suits_comet(tree: Relation, results: Sequence[Column]) -> bool:
    operators = [it for root in (tree, *common_sources(tree)) for it in relations_in(root)]
    used = usage_of_columns(tree, results)
    stored = (
        column for it in operators if isinstance(it, TableScan) for column in it.columns if column in used
    )
    calls = (call for it in operators for value in expressions_of(it) for call in calls_in(value))
    return (
        not any(isinstance(it, Script | SharedScan) for it in operators)
        and all(it.type in _STORED or isinstance(it.type, DecimalType) for it in stored)
        and all(map(_is_alike, calls))
    )


def _is_alike(call: Call) -> bool:
    is_text_cast = call.name == "cast" and any(is_text(it.type) for it in (call, *call.arguments))
    is_read = call.name == "year" and is_text(call.arguments[0].type)
    return call.name in _OPERATIONS and call.type != TIMESTAMP and not (is_text_cast or is_read)
