"""Operators that treat each row alone, and chains of them over one scan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeGuard

from hive2spark.compiler.ir.expressions import (
    Aggregate,
    Call,
    Expression,
    Variable,
    calls_in,
    parts,
    rewritten,
)
from hive2spark.compiler.ir.facts import certain_arguments, is_harmless, is_repeatable
from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import (
    Aggregation,
    Column,
    Compute,
    Filter,
    Relation,
    TableScan,
    Windowed,
    columns_in,
)
from hive2spark.compiler.ir.traversal import expressions_of, with_inputs
from hive2spark.hive.types.model import BINARY, INTERVALS, VOID, CharType, is_nested

_CHEAP = frozenset(
    {
        *("=", "<>", "<", "<=", ">", ">=", "in", "isnull", "isnotnull"),
        *("and", "or", "not", "+", "-", "*", "member"),
    }
)
_UNHELD = (VOID, BINARY, *INTERVALS)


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


def needed_below(operators: Sequence[Relation]) -> set[Column]:
    """The columns that the operators, from the top down, need of what is below them."""
    needed: set[Column] = set()
    for operator in operators:
        if isinstance(operator, Compute):
            used = [value for column, value in operator.values.items() if column in needed]
            needed = needed.difference(operator.values) | columns_in(used)
        else:
            needed |= columns_in(expressions_of(operator))
    return needed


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


def hoisted(
    step: Compute | Aggregation, columns: Collection[Column], names: Names
) -> tuple[Compute | Aggregation, dict[Column, Expression]]:
    """The step with a new column for each costly value of these columns alone, and what those hold."""
    found: dict[Expression, Column] = {}

    @cache
    def column_for(part: Expression) -> Expression:
        if not isinstance(part, Call):
            return part
        used = columns_in([part])
        if used and all(it in columns for it in used) and _is_worth_holding(part):
            if part not in found:
                found[part] = names.column("derived", part.type)
            return found[part]
        certain = certain_arguments(part)
        return replace(
            part, arguments=(*map(column_for, part.arguments[:certain]), *part.arguments[certain:])
        )

    values = of_each_row(step, column_for)
    return replace(step, values=values), {column: value for value, column in found.items()}


def _is_worth_holding(value: Call) -> bool:
    """A char's padding depends on what made it, and a variable means something only within its rule."""
    return (
        not (is_nested(value.type) or value.type in _UNHELD or isinstance(value.type, CharType))
        and any(call.name not in _CHEAP for call in calls_in(value))
        and is_harmless(value)
        and not any(isinstance(part, Variable) for part in parts(value))
    )
