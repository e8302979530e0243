"""Computes once a large aggregation that a query has more than once, as a CTE, a view or a subquery.

    WITH t AS (SELECT k, sum(x) AS s FROM big GROUP BY k)
    SELECT k FROM t WHERE s > (SELECT avg(s) FROM t)
    =>  both uses of t read the rows of one aggregation

Where all uses want the same columns and test the same keys, Spark shares its own shuffle. A use with a
condition on the keys alone keeps its copy, into which that condition can be pushed.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cache

from hive2spark.compiler.ir.expressions import Call, Literal, parts
from hive2spark.compiler.ir.relations import (
    Aggregation,
    Column,
    CommonScan,
    Filter,
    Join,
    KeyTest,
    MultiInsert,
    Relation,
    Script,
    SortKey,
    Subquery,
    TableScan,
    columns_in,
)
from hive2spark.compiler.ir.traversal import (
    expressions_of,
    outputs_of,
    relations_in,
    stands_alone,
    with_inputs,
    with_subqueries,
)
from hive2spark.compiler.optimizer.known import Known, only, with_known
from hive2spark.compiler.optimizer.planning import Planning, described
from hive2spark.hive.catalog.model import Table

_NOT_COMPARED = ("offset", "views", "right_columns", "shared_keys", "known", "spark_differs", "_hash")


def share_common_relations(tree: Relation, planning: Planning) -> Relation:
    if isinstance(tree, MultiInsert):  # Each of these is a query of its own.
        return with_inputs(tree, lambda it: share_common_relations(it, planning))
    tables = [it.table.qualified_name for it in relations_in(tree) if isinstance(it, TableScan)]
    if len(set(tables)) == len(tables) or not planning.capabilities.has_statistics:
        return tree
    copies: dict[Hashable, list[Aggregation]] = {}

    def note(relation: Relation, known: Known) -> Relation:
        if (
            isinstance(relation, Aggregation)
            and relation.keys
            and not only(known, set(relation.keys).__contains__)
        ):
            copies.setdefault(_shape(relation, {}), []).append(relation)
        return relation

    tree = with_known(tree, (), note)
    firsts: dict[Relation, Relation] = {
        copy: each[0]
        for each in copies.values()
        if _are_used_otherwise(each, tree, planning) and _pays(each[0], planning)
        for copy in each
    }

    @cache
    def source(first: Relation) -> Relation:
        planning.decisions.append(f"Compute an aggregation of {described(first)} once for all its uses")
        return below(first)

    def below(relation: Relation) -> Relation:
        return with_subqueries(with_inputs(relation, shared), lambda query: shared(query.relation))

    def shared(relation: Relation) -> Relation:
        if first := firsts.get(relation):
            return CommonScan(source(first), outputs_of(first), outputs_of(relation))
        return below(relation)

    return shared(tree) if firsts else tree


def _are_used_otherwise(copies: Sequence[Aggregation], tree: Relation, planning: Planning) -> bool:
    """Spark drops a copy's unused values, and pushes `IS NOT NULL` into it for each key that is tested."""
    if len(copies) < 2:
        return False
    within = {it for copy in copies for it in relations_in(copy)}
    tests = (it for it in relations_in(tree) if isinstance(it, Filter | Join) and it not in within)
    tested = columns_in(value for it in tests for value in expressions_of(it))
    wanted = [{*tested.intersection(it.keys), *planning.estimates.used_of(it.values)} for it in copies]
    uses = {tuple(map(used.__contains__, outputs_of(it))) for it, used in zip(copies, wanted, strict=True)}
    return len(uses) > 1


def _pays(relation: Relation, planning: Planning) -> bool:
    """Hive works out each use anew, which shows if two runs can differ."""
    operators = relations_in(relation)
    values = [value for it in operators for value in expressions_of(it)]
    calls = (part for part in parts(*values) if isinstance(part, Call))
    return (
        stands_alone(relation)
        and not any(call.volatile or call.routine for call in calls)
        and not any(isinstance(it, Script) for it in operators)
        and planning.is_large(relation)
    )


def _shape(node: object, numbers: dict[Column, int]) -> Hashable:
    """What two copies have in common: all but the names of their columns, and their place in the text."""
    match node:
        case Column():
            return numbers.setdefault(node, len(numbers)), node.type
        case Table():
            return node.qualified_name, tuple(sorted(node.properties.items()))
        case Literal():
            return node.type, repr(node.value)  # The two zeros are equal.
        case Subquery():
            return _shape((node.relation, node.columns, node.is_scalar), numbers)
        case Relation() | Call() | SortKey() | KeyTest():
            own = (value for name, value in vars(node).items() if name not in _NOT_COMPARED)
            return type(node).__name__, _shape(list(own), numbers)
        case dict():
            return _shape(list(node.items()), numbers)
        case list() | tuple():
            return tuple(_shape(it, numbers) for it in node)
    return node
