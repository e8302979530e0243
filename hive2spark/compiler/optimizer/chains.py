"""Operators that treat each row alone, and chains of them over one scan."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeGuard

from hive2spark.compiler.ir.expressions import Aggregate, Expression, rewritten
from hive2spark.compiler.ir.facts import is_repeatable
from hive2spark.compiler.ir.relations import (
    Aggregation,
    Column,
    Compute,
    Filter,
    Relation,
    TableScan,
    Windowed,
)
from hive2spark.compiler.ir.traversal import with_inputs


def row_by_row(relation: Relation) -> Iterator[Relation]:
    """The operators that treat each row alone, from the top, and then the first that doesn't."""
    yield relation
    if isinstance(relation, Filter):
        yield from row_by_row(relation.input) if is_repeatable(relation.condition) else ()
    elif isinstance(relation, Compute) and not (isinstance(relation, Windowed) or relation.is_barrier):
        yield from row_by_row(relation.input) if is_repeatable(*relation.values.values()) else ()


def with_scan(relation: Relation, change: Callable[[TableScan], TableScan]) -> Relation:
    if isinstance(relation, TableScan):
        return change(relation)
    return with_inputs(relation, lambda below: with_scan(below, change))


def is_plain_step(relation: Relation) -> TypeGuard[Compute | Aggregation]:
    is_compute = type(relation) is Compute and not relation.is_barrier
    return is_compute or isinstance(relation, Aggregation)


def of_each_row(
    relation: Compute | Aggregation, rewrite: Callable[[Expression], Expression]
) -> dict[Column, Expression]:
    """The relation's values, with what is worked out for each row of its input rewritten."""

    def within(part: Expression) -> Expression | None:
        return (
            replace(part, arguments=tuple(map(rewrite, part.arguments)))
            if isinstance(part, Aggregate)
            else None
        )

    if isinstance(relation, Aggregation):
        return {column: rewritten(value, within) for column, value in relation.values.items()}
    return {column: rewrite(value) for column, value in relation.values.items()}
