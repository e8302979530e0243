"""Conditions and choices, for the code that builds its own."""

from collections.abc import Collection, Iterable, Sequence

from hive2spark.compiler.ir.casts import cast
from hive2spark.compiler.ir.expressions import Call, Expression
from hive2spark.compiler.ir.facts import is_repeatable
from hive2spark.compiler.ir.relations import Column, Filter, Join, Relation, columns_in
from hive2spark.hive.types.model import BOOLEAN

MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""Each comparison, with its sides changed over."""


def compared(symbol: str, left: Expression, right: Expression) -> Call:
    """A comparison of two values that are of one type already."""
    return Call(BOOLEAN, symbol, (left, right))


def is_null(value: Expression) -> Call:
    return Call(BOOLEAN, "isnull", (value,))


def is_not_null(value: Expression) -> Call:
    return Call(BOOLEAN, "isnotnull", (value,))


def negated(condition: Expression) -> Call:
    return Call(BOOLEAN, "not", (condition,))


def joined(word: str, conditions: Iterable[Expression]) -> Expression:
    """One flat `and` or `or` of the conditions, of which there is at least one."""
    terms: list[Expression] = []
    for condition in conditions:
        if isinstance(condition, Call) and condition.name == word:
            terms += condition.arguments
        else:
            terms.append(cast(condition, BOOLEAN))
    return terms[0] if len(terms) == 1 else Call(BOOLEAN, word, tuple(terms))


def conjuncts(condition: Expression | None) -> list[Expression]:
    if isinstance(condition, Call) and condition.name == "and":
        return [each for argument in condition.arguments for each in conjuncts(argument)]
    return [condition] if condition else []


def key_pair(condition: Expression, right: Collection[Column]) -> tuple[Expression, Expression] | None:
    """The left and the right value, if it is an equality between the two sides of a join."""
    if isinstance(condition, Call) and condition.name in ("=", "<=>") and is_repeatable(condition):
        for first, second in (condition.arguments, condition.arguments[::-1]):
            sides = [{column in right for column in columns_in([it])} for it in (first, second)]
            if sides == [{False}, {True}]:
                return first, second
    return None


def join_keys(join: Join) -> tuple[list[tuple[Expression, Expression]], list[Expression]]:
    """The pairs of a left and a right value that must be equal, and the join's other conditions."""
    found = {it: key_pair(it, join.right_columns) for it in conjuncts(join.condition)}
    return [pair for pair in found.values() if pair], [it for it, pair in found.items() if not pair]


def filtered(relation: Relation, conditions: Sequence[Expression]) -> Relation:
    return Filter(relation, joined("and", conditions)) if conditions else relation


def chosen(condition: Expression, value: Expression, otherwise: Expression) -> Call:
    return Call(value.type, "if", (condition, value, otherwise))


def first_true(branches: Iterable[tuple[Expression, Expression]], *otherwise: Expression) -> Call:
    """CASE, from pairs of a condition and a value, and at most one value for ELSE."""
    arguments = tuple(part for branch in branches for part in branch)
    return Call(arguments[1].type, "when", (*arguments, *otherwise))


def coalesced(*values: Expression) -> Call:
    return Call(values[0].type, "coalesce", values)
