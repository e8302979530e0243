"""Relations that a query has more than once."""

from __future__ import annotations

from collections.abc import Collection, Hashable

from hive2spark.compiler.ir.expressions import Call, Literal, parts
from hive2spark.compiler.ir.relations import Column, KeyTest, Relation, Script, SortKey, Subquery, TableScan
from hive2spark.compiler.ir.traversal import expressions_of, relations_in, stands_alone
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.catalog.model import Table

_NOT_COMPARED = ("offset", "views", "right_columns", "shared_keys", "known", "spark_differs", "_hash")


def may_have_copies(tree: Relation, planning: Planning) -> bool:
    tables = [it.table.qualified_name for it in relations_in(tree) if isinstance(it, TableScan)]
    return len(set(tables)) < len(tables) and planning.capabilities.has_statistics


def is_worth_sharing(relation: Relation, planning: Planning) -> bool:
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


def shape_of(relation: Relation, ignored: Collection[str] = ()) -> tuple[Hashable, list[Column]]:
    """What its copies have in common, and its columns in the order that each copy has its own."""
    numbers: dict[Column, int] = {}

    def shape(node: object) -> Hashable:
        match node:
            case Column():
                return numbers.setdefault(node, len(numbers)), node.type
            case Table():
                return node.qualified_name, tuple(sorted(node.properties.items()))
            case Literal():
                return node.type, repr(node.value)  # The two zeros are equal.
            case Subquery():
                return shape((node.relation, node.columns, node.is_scalar))
            case Relation() | Call() | SortKey() | KeyTest():
                own = (
                    it for name, it in vars(node).items() if name not in _NOT_COMPARED and name not in ignored
                )
                return type(node).__name__, shape(list(own))
            case dict():
                return shape(list(node.items()))
            case list() | tuple():
                return tuple(map(shape, node))
        return node

    return shape(relation), list(numbers)
