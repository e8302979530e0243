"""Expressions that stand outside any query, such as a partition's value."""

from __future__ import annotations

from sqlglot import exp

from hive2spark.analysis.expressions import Binder
from hive2spark.analysis.selects import new_environment
from hive2spark.context import Context
from hive2spark.syntax.limits import room_to_recurse
from hive2spark.types.expressions import Expression


def bind_constant(tree: exp.Expr, context: Context) -> Expression:
    with room_to_recurse():
        return Binder(new_environment(context)).bind(tree)
