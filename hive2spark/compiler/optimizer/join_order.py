"""Puts large inner joins in the order that keeps the fewest rows, whatever order they were written in.

    FROM sales JOIN stock ON ... JOIN days ON ... WHERE days.year = 2001
    =>  FROM (sales JOIN (days WHERE year = 2001) ON ...) JOIN stock ON ...

The two pieces whose join is smallest are joined first, and so on. Left joins come last where they can.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, combinations

from hive2spark.compiler.ir.conditions import compared, conjuncts, filtered, joined, key_pair
from hive2spark.compiler.ir.expressions import Call, Expression, parts
from hive2spark.compiler.ir.facts import is_constant, is_repeatable, is_volatile, state_of
from hive2spark.compiler.ir.relations import (
    Column,
    Compute,
    Filter,
    Join,
    Relation,
    Subquery,
    TableScan,
    columns_in,
)
from hive2spark.compiler.ir.traversal import (
    Rewrite,
    expressions_of,
    inputs_of,
    outputs_of,
    relations_in,
    with_inputs,
    with_subqueries,
)
from hive2spark.compiler.optimizer.estimates import Estimate
from hive2spark.compiler.optimizer.known import is_column_equality
from hive2spark.compiler.optimizer.planning import Planning, described

_MOST_TABLES = 40
_LARGE_SUBQUERY = 500_000
_TIMES_FEWER = 10


def order_joins(tree: Relation, planning: Planning) -> Relation:

    def ordered(relation: Relation) -> Relation:
        relation = with_subqueries(relation, lambda query: ordered(query.relation))
        group = _Group()
        group.add(relation, ())
        if not (1 < len(group.inputs) + len(group.outer) <= _MOST_TABLES and planning.is_large(relation)):
            return with_inputs(relation, ordered)
        return _rebuilt(group, ordered, planning)

    operators = relations_in(tree)
    has_state = any(state_of(*expressions_of(it)) for it in operators)
    is_large = any(isinstance(it, Join) and planning.is_large(it) for it in operators)
    return ordered(tree) if is_large and not has_state else tree


@dataclass
class _Group:
    """Inner joins and filters, which mean the same in any order, and the left joins that may follow them."""

    inputs: list[Relation] = field(default_factory=list)
    conditions: list[Expression] = field(default_factory=list)
    outer: list[Join] = field(default_factory=list)

    def add(self, relation: Relation, above: Sequence[Expression]) -> None:
        own = _factored(relation.condition) if isinstance(relation, Filter | Join) else []
        if any(map(is_volatile, own)):
            self.inputs.append(relation)
        elif isinstance(relation, Filter) or (isinstance(relation, Join) and relation.kind == "inner"):
            for below in inputs_of(relation):
                self.add(below, [*above, *own])
            self.conditions += own
        elif isinstance(relation, Join) and relation.kind == "left" and _can_wait(relation, above):
            self.add(relation.left, above)
            self.outer.append(relation)
        else:
            self.inputs.append(relation)


def _can_wait(join: Join, above: Sequence[Expression]) -> bool:
    """Whether no inner join needs its columns for a key."""
    return not any(key_pair(it, join.right_columns) for it in above)


def _factored(condition: Expression | None) -> list[Expression]:
    """Its terms. `(a AND b) OR (a AND c)` has the term `a`, which may be a join's key."""
    terms = []
    for term in conjuncts(condition):
        choices = (
            [conjuncts(it) for it in term.arguments] if isinstance(term, Call) and term.name == "or" else []
        )
        common = [it for it in choices[0] if all(it in each for each in choices)] if choices else []
        if not (common and is_repeatable(term)):
            terms.append(term)
            continue
        rests = [[it for it in each if it not in common] for each in choices]
        terms += [*common, joined("or", (joined("and", it) for it in rests))] if all(rests) else common
    return terms


@dataclass(frozen=True, eq=False)
class _Piece:
    relation: Relation
    columns: frozenset[Column]
    estimate: Estimate
    name: str


def _rebuilt(group: _Group, ordered: Rewrite, planning: Planning) -> Relation:
    pending = {it: columns_in([it]) for it in group.conditions if is_repeatable(it) and not is_constant(it)}
    last = [it for it in group.conditions if it not in pending]
    equal = _equal_columns(pending)
    pieces = [_piece(ordered(it), pending, planning) for it in group.inputs]

    @cache
    def keys(left: _Piece, right: _Piece) -> list[Expression]:
        both = left.columns | right.columns
        tests = [it for it, used in pending.items() if used <= both and key_pair(it, right.columns)]
        return tests + _implied_keys(equal, tests, left, right)

    @cache
    def joined_estimate(left: _Piece, right: _Piece) -> Estimate:
        pairs = [pair for it in keys(left, right) if (pair := key_pair(it, right.columns))]
        return left.estimate.joined(right.estimate, pairs)

    while len(pieces) > 1:
        pair = min(combinations(pieces, 2), key=lambda it: (not keys(*it), joined_estimate(*it).rows))
        left, right = sorted(pair, key=lambda it: -(planning.estimates.rows_read(it.relation) or 0))
        columns, tests, estimate = (
            left.columns | right.columns,
            keys(left, right),
            joined_estimate(left, right),
        )
        others = [it for it in _taken(pending, columns) if it not in tests]
        condition = joined("and", tests + others) if tests + others else None
        join = Join(left.relation, right.relation, "inner", condition, right.columns, None)
        name = f"{left.name}, {right.name if ',' not in right.name else f'({right.name})'}"
        pieces = [
            *(it for it in pieces if it not in pair),
            _Piece(join, columns, estimate.tested(others), name),
        ]
    if len(group.inputs) > 2:
        planning.decisions.append(f"Join in this order: {pieces[0].name}")
    relation = pieces[0].relation
    for outer in group.outer:
        relation = replace(outer, left=relation, right=ordered(outer.right))
    if any(_is_worth_waiting(it, relation, planning) for it in last):  # Spark would push it below the joins.
        relation = Compute(filtered(relation, list(pending)), {}, is_barrier=True)
        pending.clear()
    return filtered(relation, [*pending, *last])


def _piece(relation: Relation, pending: dict[Expression, set[Column]], planning: Planning) -> _Piece:
    """An input with its own conditions."""
    columns = frozenset(outputs_of(relation))
    relation = filtered(relation, _taken(pending, columns))
    return _Piece(relation, columns, planning.estimates.of(relation), described(relation))


def _is_worth_waiting(test: Expression, joins: Relation, planning: Planning) -> bool:
    """Whether a test against a large subquery is better made on the few rows that the joins leave."""
    estimates, rows = planning.estimates, planning.estimates.of(joins).rows
    queries = [it.relation for it in parts(test) if isinstance(it, Subquery) and not it.is_scalar]
    is_large = any(estimates.of(it).most > max(_LARGE_SUBQUERY, rows) for it in queries)
    scans = (
        it for it in relations_in(joins) if isinstance(it, TableScan) and columns_in([test]) & set(it.columns)
    )
    return is_large and any(estimates.of(it).rows > _TIMES_FEWER * rows for it in scans)


def _taken(pending: dict[Expression, set[Column]], columns: frozenset[Column]) -> list[Expression]:
    """Remove and give the conditions that these columns can test."""
    ready = [it for it, used in pending.items() if used <= columns]
    for condition in ready:
        del pending[condition]
    return ready


def _equal_columns(conditions: Iterable[Expression]) -> list[list[Column]]:
    """The sets of columns that the conditions make equal."""
    sets: list[list[Column]] = []
    for condition in filter(is_column_equality, conditions):
        pair = [it for it in condition.arguments if isinstance(it, Column)]
        met = [it for it in sets if any(column in it for column in pair)]
        sets = [*(it for it in sets if it not in met), list(dict.fromkeys(chain(*met, pair)))]
    return sets


def _implied_keys(
    equal: Sequence[Sequence[Column]], tests: Sequence[Expression], left: _Piece, right: _Piece
) -> list[Expression]:
    """`a = c`, where `a = b` and `b = c` are given and neither piece has `b`."""
    tested = columns_in(filter(is_column_equality, tests))
    found: list[Expression] = []
    for columns in (it for it in equal if tested.isdisjoint(it)):
        first, second = (next((it for it in columns if it in side.columns), None) for side in (left, right))
        if first and second:
            found.append(compared("=", first, second))
    return found
