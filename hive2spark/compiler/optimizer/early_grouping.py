"""Groups a large table's rows before the joins that only look something up for each.

    SELECT name, sum(paid) FROM sales JOIN customers ON buyer = id GROUP BY name
    =>  SELECT name, sum(part) FROM (SELECT buyer, sum(paid) AS part FROM sales GROUP BY buyer)
        JOIN customers ON buyer = id GROUP BY name

A group that finds several partners counts once for each, as its rows would have.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from hive2spark.compiler.ir.conditions import conjuncts
from hive2spark.compiler.ir.facts import is_harmless, is_repeatable
from hive2spark.compiler.ir.relations import Aggregation, Column, Compute, Join, Relation, columns_in
from hive2spark.compiler.ir.traversal import outputs_of, stands_alone, transformed, with_inputs
from hive2spark.compiler.optimizer.chains import needed_below, row_by_row
from hive2spark.compiler.optimizer.partial_totals import in_two_steps, is_divisible
from hive2spark.compiler.optimizer.planning import Planning, described
from hive2spark.hive.types.model import BOOLEAN, DATE, INTEGRALS, STRING

_EXACT_KEYS = (*INTEGRALS, BOOLEAN, DATE, STRING)
"""Types whose equal values can't be told apart."""
_TIMES_FEWER = 5
_LEAST_KEPT = 0.5
"""A join that drops more of the rows is quicker than grouping them."""


def group_before_joins(tree: Relation, planning: Planning) -> Relation:
    return transformed(tree, lambda it: _grouped_early(it, planning) if isinstance(it, Aggregation) else it)


def _grouped_early(aggregation: Aggregation, planning: Planning) -> Relation:
    if not (_may_group_early(aggregation) and planning.is_large(aggregation) and stands_alone(aggregation)):
        return aggregation
    estimates = planning.estimates
    choices = [
        (groups, side, keys)
        for side, keys in _sides(aggregation)
        if (rows := estimates.of(side).rows) >= planning.least_rows
        and rows * _LEAST_KEPT <= estimates.of(aggregation.input).rows
        and (groups := estimates.of(side).distinct(keys)) * _TIMES_FEWER <= rows
    ]
    if not choices:
        return aggregation
    _, side, keys = min(choices, key=lambda it: it[0])
    partial, final = in_two_steps(aggregation, planning.names)
    planning.decisions.append(f"Group {described(side)} before its joins")
    return _with_groups(final, Aggregation(side, keys, partial))


def _may_group_early(aggregation: Aggregation) -> bool:
    """Its totals will also be taken of rows that the joins drop."""
    totals = aggregation.totals
    is_plain = all(is_divisible(it) and all(map(is_harmless, it.arguments)) for it in totals)
    return is_plain and bool(aggregation.keys) and not aggregation.sets


def _with_groups(root: Relation, groups: Aggregation) -> Relation:
    """The tree with the groups in place of their rows, and without the unused values that needed those."""
    gone = set(outputs_of(groups.input)).difference(groups.keys)

    def rebuilt(relation: Relation) -> Relation:
        if relation is groups.input:
            return groups
        relation = with_inputs(relation, rebuilt)
        if type(relation) is not Compute:
            return relation
        gone.update(column for column, it in relation.values.items() if gone & columns_in([it]))
        kept = {column: it for column, it in relation.values.items() if column not in gone}
        return replace(relation, values=kept)

    return rebuilt(root)


def _sides(aggregation: Aggregation) -> Iterator[tuple[Relation, list[Column]]]:
    """The left sides that have all that is totalled, each with its columns that are needed besides."""
    totalled = columns_in(aggregation.totals)
    above: list[Relation] = [replace(aggregation, values={})]
    *steps, join = row_by_row(aggregation.input)
    while (
        isinstance(join, Join)
        and join.kind in ("inner", "left")
        and is_repeatable(*conjuncts(join.condition))
    ):
        above += [*steps, join]
        needed, columns = needed_below(above), outputs_of(join.left)
        keys = [it for it in columns if it in needed]
        if keys and totalled.issubset(columns) and all(it.type in _EXACT_KEYS for it in keys):
            yield join.left, keys
        *steps, join = row_by_row(join.left)
