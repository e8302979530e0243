"""Prunes partitions by the values that the other side of a join, or a subquery, turns out to have.

    FROM sales JOIN days ON sales.day = days.day WHERE days.week = 7
    =>  the scan of sales first asks: SELECT day FROM days WHERE week = 7

    WHERE day > (SELECT max(day) FROM loaded)
    =>  the scan first asks for that day

The partitions that are left out are then never fetched, listed or opened.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hive2spark.compiler.ir.conditions import MIRRORED, conjuncts, key_pair
from hive2spark.compiler.ir.expressions import Aggregate, Call, Expression, Literal, parts
from hive2spark.compiler.ir.facts import is_harmless, is_repeatable
from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import (
    Column,
    CommonScan,
    Filter,
    Join,
    KeyTest,
    Limit,
    Relation,
    Script,
    Subquery,
    TableScan,
    Windowed,
    with_values,
)
from hive2spark.compiler.ir.traversal import expressions_of, relations_in, stands_alone, transformed
from hive2spark.compiler.optimizer.known import (
    KEY_TEST,
    Known,
    has_partitions,
    is_preserved,
    only,
    with_known,
)
from hive2spark.compiler.optimizer.planning import Planning, described
from hive2spark.hive.catalog.foreign import is_listed
from hive2spark.hive.types.coercions import is_exact
from hive2spark.hive.types.model import BINARY, BOOLEAN, FLOAT, INT, INTERVALS, TIMESTAMP, VOID, is_nested

_EXACT_TOTALS = ("count", "min", "max")
_UNTESTED = (VOID, BINARY, FLOAT, TIMESTAMP, *INTERVALS)
"""A value comes back as text, which must name it exactly."""
_LEAST_PARTITIONS = 4
_TIMES_LARGER = 4
"""The scan is so much larger than what is read, a second time, for its keys."""


def prune_by_keys(tree: Relation, planning: Planning) -> Relation:
    def pruned(relation: Relation) -> Relation:
        if isinstance(relation, Filter) and has_partitions(relation):
            return replace(relation, input=_tested(relation.input, list(_of_subqueries(relation)), planning))
        if isinstance(relation, Join) and has_partitions(relation):
            left = _tested(relation.left, list(_of_join(relation, planning.names, is_right=False)), planning)
            right = _tested(relation.right, list(_of_join(relation, planning.names, is_right=True)), planning)
            return replace(relation, left=left, right=right)
        return relation

    return transformed(tree, pruned)


def _of_subqueries(test: Filter) -> Iterator[KeyTest]:
    for term in conjuncts(test.condition):
        match term:
            case Call(name="in_query", arguments=(value, Subquery() as keys)):
                yield KeyTest(value, "in", keys)
            case Call(name=name, arguments=(value, Subquery() as keys)) if name in MIRRORED:
                yield KeyTest(value, name, keys)
            case Call(name=name, arguments=(Subquery() as keys, value)) if name in MIRRORED:
                yield KeyTest(value, MIRRORED[name], keys)


def _of_join(join: Join, names: Names, *, is_right: bool) -> Iterator[KeyTest]:
    if is_preserved(join, is_right=is_right):
        return
    for term in conjuncts(join.condition):
        if isinstance(term, Call) and term.name == "=" and (pair := key_pair(term, join.right_columns)):
            value, key = pair[::-1] if is_right else pair
            values: dict[Column, Expression] = {}
            column = names.stored(key, values, "key")
            other = with_values(join.left if is_right else join.right, values)
            yield KeyTest(value, "in", Subquery(key.type, column.name, other, (column,), ()))


def _tested(relation: Relation, tests: Sequence[KeyTest], planning: Planning) -> Relation:
    """The relation, with each test given to the scans whose partition columns its value comes from."""
    usable = (it for it in tests if not (is_nested(it.value.type) or it.value.type in _UNTESTED))
    known = {Literal(INT, number): test for number, test in enumerate(usable)}

    def visit(scan: Relation, conditions: Known) -> Relation:
        if not isinstance(scan, TableScan):
            return scan
        for condition in only(conditions, set(scan.partition_columns).__contains__):
            match condition:
                case Call(name=name, arguments=(value, Literal() as number)) if name == KEY_TEST:
                    if _pays(scan, test := replace(known[number], value=value), planning):
                        source = described(test.keys.relation)
                        planning.decisions.append(
                            f"Prune the partitions of {scan.table.name} by the values of {source}"
                        )
                        scan = replace(scan, key_tests=(*scan.key_tests, test))
        return scan

    conditions = [Call(BOOLEAN, KEY_TEST, (test.value, number)) for number, test in known.items()]
    return with_known(relation, conditions, visit) if known and has_partitions(relation) else relation


def _pays(scan: TableScan, test: KeyTest, planning: Planning) -> bool:
    keys, estimates = test.keys, planning.estimates
    if (
        scan.summary
        or scan.sample
        or not (is_listed(scan.table) and is_harmless(test.value) and _is_settled(keys))
    ):
        return False
    table, cost = estimates.of_table(scan), estimates.rows_read(keys.relation)
    if table is None or cost is None or table.partitions < _LEAST_PARTITIONS or not planning.is_large(scan):
        return False
    given = estimates.of(keys.relation)
    is_selective = (
        test.operator != "in" or given.rows < given.most or given.distinct(keys.columns) < table.partitions
    )
    return is_selective and cost * _TIMES_LARGER <= table.rows


def _is_settled(keys: Subquery) -> bool:
    """Whether it stands alone, and gives the same values whenever its files are the same."""
    operators = relations_in(keys.relation)
    values = [value for it in operators for value in expressions_of(it)]
    totals = (it for it in parts(*values) if isinstance(it, Aggregate))
    return (
        not any(isinstance(it, Limit | Windowed | Script | CommonScan) for it in operators)
        and all(is_listed(it.table) and it.sample is None for it in operators if isinstance(it, TableScan))
        and is_repeatable(*values)
        and stands_alone(keys.relation)
        and all(it.name in _EXACT_TOTALS or (it.name == "sum" and is_exact(it.type)) for it in totals)
    )
