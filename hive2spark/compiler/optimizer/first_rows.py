"""Finds each group's first row by an aggregation, where only its keys and its sort key are used.

    SELECT k, t FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY t DESC) AS n FROM big) WHERE n = 1
    =>  SELECT k, max(t) FROM big GROUP BY k

A window sorts all the rows, and an aggregation none.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from hive2spark.compiler.ir.conditions import chosen, compared, conjuncts
from hive2spark.compiler.ir.expressions import Aggregate, Expression, Literal, Over
from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import Aggregation, Column, Compute, Filter, Relation, Rows, Windowed
from hive2spark.compiler.ir.traversal import outputs_of, relations_in, stands_alone, transformed
from hive2spark.compiler.ir.usage import usage_of_columns
from hive2spark.compiler.optimizer.planning import Planning, described
from hive2spark.hive.types.model import BIGINT, DATE, INT, INTEGRALS, STRING, TIMESTAMP

_HASHED = (*INTEGRALS, DATE, TIMESTAMP)
"""Spark sorts for an aggregate of text too. Doubles that tie may differ, as the two zeros do."""


def keep_first_rows(tree: Relation, planning: Planning) -> Relation:
    def used_above(number: Column) -> Collection[Column]:
        def cut(it: Relation) -> Relation:
            return replace(it, input=Rows()) if isinstance(it, Windowed) and number in it.values else it

        return usage_of_columns(transformed(tree, cut), planning.results)

    def aggregated(test: Relation) -> Relation:
        if not (
            isinstance(test, Filter)
            and isinstance(window := test.input, Windowed)
            and len(window.values) == 1
        ):
            return test
        [(number, over)] = window.values.items()
        if not (
            isinstance(over, Over) and compared("=", number, Literal(INT, 1)) in conjuncts(test.condition)
        ):
            return test
        first = _first_rows(window.input, over, planning.names)
        if first is None or not (stands_alone(window) and planning.is_large(window)):
            return test
        rows, (given, order) = first
        if not set(outputs_of(window.input)).intersection(used_above(number)) <= {*rows.keys, given}:
            return test
        planning.decisions.append(f"Find the first row of each group of {described(window)} without sorting")
        return replace(test, input=Compute(rows, {given: order, number: Literal(INT, 1)}))

    return (
        transformed(tree, aggregated) if any(isinstance(it, Windowed) for it in relations_in(tree)) else tree
    )


def _first_rows(rows: Relation, over: Over, names: Names) -> tuple[Aggregation, tuple[Column, Column]] | None:
    """An aggregation by the window's keys; then the window's sort key, and its first value there."""
    function, *arguments = over.arguments
    columns = [it for it in arguments if isinstance(it, Column)]
    if function != Aggregate(INT, "row_number") or len(over.directions) != 1 or columns != arguments:
        return None
    (*keys, order), [(descending, nulls_first)] = columns, over.directions
    if (
        not keys
        or order in keys
        or order.type not in _HASHED
        or not all(it.type in (STRING, *_HASHED) for it in keys)
    ):
        return None
    value: Expression = Aggregate(order.type, "max" if descending else "min", (order,))
    if nulls_first:
        has_null = compared("<", Aggregate(BIGINT, "count", (order,)), Aggregate(BIGINT, "count"))
        value = chosen(has_null, Literal(order.type, None), value)
    first = names.column("first", order.type)
    return Aggregation(rows, list(dict.fromkeys(keys)), {first: value}), (order, first)
