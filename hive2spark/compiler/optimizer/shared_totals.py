"""Turns a multi-insert whose branches all group the source into one aggregation.

    FROM t INSERT ... SELECT a, sum(x) GROUP BY a INSERT ... SELECT b, max(x) GROUP BY b
    =>  SELECT branch, IF(branch = 0, a, b) AS key, sum(x), max(x)
        FROM t LATERAL VIEW explode(array(0, 1)) AS branch GROUP BY branch, key

Each branch then reads its own rows of those totals, so the source's rows are never kept.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hive2spark.compiler.ir.conditions import compared, first_true
from hive2spark.compiler.ir.expressions import (
    Aggregate,
    Call,
    Expression,
    Literal,
    TableFunction,
    parts,
    rewritten,
)
from hive2spark.compiler.ir.facts import is_volatile
from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import (
    Aggregation,
    Column,
    Compute,
    Filter,
    Generate,
    MultiInsert,
    Relation,
    SharedScan,
    Sort,
    Subquery,
    Unary,
    with_values,
)
from hive2spark.compiler.optimizer.partial_totals import PLAIN_TOTALS
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.types import model
from hive2spark.hive.types.model import ArrayType, HiveType

_MOST_TOTALS = 32
"""Every group holds those of all branches."""


def share_totals(tree: Relation, planning: Planning) -> Relation:
    if not isinstance(tree, MultiInsert):
        return tree
    groupings = [grouping for branch in tree.branches if (grouping := _plain_grouping(branch))]
    aggregates = {it for grouping in groupings for it in grouping.totals}
    if len(groupings) < len(tree.branches) or len(aggregates) > _MOST_TOTALS:
        return tree
    planning.decisions.append(f"Compute the totals of {len(groupings)} branches in one aggregation")
    totals = _Totals(groupings, planning.names)
    source = totals.of(tree.source)
    pairs = enumerate(zip(tree.branches, groupings, strict=True))
    return MultiInsert(
        source, [_replaced(it, grouping, totals.read_by(number)) for number, (it, grouping) in pairs]
    )


class _Totals:
    def __init__(self, groupings: Sequence[Aggregation], names: Names) -> None:
        self._groupings = groupings
        self._names = names
        self._branch = names.column("branch", model.INT)
        self._slots: dict[tuple[HiveType, int], Column] = {}
        self._slot_of = [self._seated(grouping.keys) for grouping in groupings]
        aggregates = dict.fromkeys(it for grouping in groupings for it in grouping.totals)
        self._totals: dict[Expression, Column] = {
            aggregate: names.column(aggregate.name, aggregate.type) for aggregate in aggregates
        }

    def of(self, source: Relation) -> Relation:
        for grouping in self._groupings:
            for compute in reversed(_chain(grouping.input)):
                assert isinstance(compute, Compute)
                source = Compute(source, compute.values)
        arguments: dict[Column, Expression] = {}  # Worked out once a row, not once a branch.
        values = {column: self._over_columns(it, arguments) for it, column in self._totals.items()}
        numbers = Call(
            ArrayType(model.INT), "array", tuple(Literal(model.INT, it) for it in range(len(self._groupings)))
        )
        rows = Generate(
            with_values(source, arguments), TableFunction(model.INT, "explode", (numbers,)), [self._branch]
        )
        keys = {slot: self._key_in(slot) for slot in self._slots.values()}
        return Aggregation(Compute(rows, keys), [self._branch, *keys], values)

    def read_by(self, number: int) -> Relation:
        """The rows of one branch's own aggregation."""
        shared = SharedScan([self._branch, *self._slots.values(), *self._totals.values()])
        own = Filter(shared, self._is_branch(number))
        seats, values = self._slot_of[number], self._groupings[number].values
        # Spread anew, a small branch is one task and one file however large the others are.
        spread = Sort(own, [], total=False, distribution=list(seats.values()))
        return with_values(
            Compute(spread, dict(seats.items())),
            {column: rewritten(value, self._totals.get) for column, value in values.items()},
        )

    def _is_branch(self, number: int) -> Expression:
        return compared("=", self._branch, Literal(model.INT, number))

    def _seated(self, keys: Sequence[Column]) -> dict[Column, Column]:
        """The shared column for each key. Branches use the same ones, so that a group's key stays short."""
        taken: Counter[HiveType] = Counter()
        seats = {}
        for key in dict.fromkeys(keys):
            taken[key.type] += 1
            place = key.type, taken[key.type]
            if place not in self._slots:
                self._slots[place] = self._names.column("key", key.type)
            seats[key] = self._slots[place]
        return seats

    def _key_in(self, slot: Column) -> Expression:
        keys = {n: key for n, seats in enumerate(self._slot_of) for key in seats if seats[key] == slot}
        return first_true(
            ((self._is_branch(number), key) for number, key in keys.items()), _filler(slot.type)
        )

    def _over_columns(self, aggregate: Expression, values: dict[Column, Expression]) -> Expression:
        assert isinstance(aggregate, Aggregate)
        columns = (self._names.stored(argument, values, "value") for argument in aggregate.arguments)
        return replace(aggregate, arguments=tuple(columns))


def _plain_grouping(branch: Relation) -> Aggregation | None:
    """The aggregation that the branch starts with, if it reads every row and can be shared."""
    first = next((it for it in reversed(_chain(branch)) if type(it) is not Compute), None)
    if not (isinstance(first, Aggregation) and first.keys and not first.sets):
        return None
    computes = [it for it in _chain(first.input) if isinstance(it, Compute)]
    values = [*first.values.values(), *(value for it in computes for value in it.values.values())]
    plain = (
        isinstance((computes[-1] if computes else first).input, SharedScan)
        and not any(model.is_nested(key.type) or key.type == model.VOID for key in first.keys)
        and not any(map(is_volatile, values))
        and not any(it.is_barrier for it in computes)
        and not any(isinstance(part, Subquery) for part in parts(*values))
        and all(map(_is_plain_total, first.totals))
    )
    return first if plain else None


def _is_plain_total(aggregate: Aggregate) -> bool:
    """Whether Spark can compute it without sorting or repeating the rows of every branch."""
    has_fixed_size = model.is_numeric(aggregate.type) or aggregate.type in (
        model.BOOLEAN,
        model.DATE,
        model.TIMESTAMP,
    )
    return aggregate.name in PLAIN_TOTALS and has_fixed_size and not aggregate.distinct


def _filler(type_: HiveType) -> Literal:
    """The value of a key that a branch doesn't use. Spark's fastest hash table takes no NULL."""
    return Literal(type_, "" if model.is_text(type_) else 0 if type_ in model.INTEGRALS else None)


def _chain(relation: Relation) -> list[Unary]:
    """The operators with one input, from the top down."""
    chain = []
    while isinstance(relation, Unary):
        chain.append(relation)
        relation = relation.input
    return chain


def _replaced(relation: Relation, old: Relation, new: Relation) -> Relation:
    if relation is old:
        return new
    assert isinstance(relation, Unary)
    return replace(relation, input=_replaced(relation.input, old, new))
