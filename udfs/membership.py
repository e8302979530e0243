"""IN with a list (GenericUDFIn)."""

from __future__ import annotations

from collections.abc import Sequence

from hive2spark.errors import UnsupportedError
from hive2spark.types.casts import cast
from hive2spark.types.conversions import is_temporal
from hive2spark.types.expressions import Call, Expression, Literal
from hive2spark.types.model import BOOLEAN, DATE, INTEGRALS, STRING, is_numeric, is_text
from hive2spark.udfs.arguments import WRONG_ARGUMENTS, check_count, placeholders
from hive2spark.udfs.conditionals import unified
from hive2spark.udfs.registry import Invocation, function


@function("in", "a IN (b, ...)", "Whether a equals any of the values. Numbers and strings meet as strings.")
def is_in(call: Invocation) -> Expression:
    check_count(call, 2, None)
    given = call.arguments[0]
    value, *items = unified(call, call.arguments, WRONG_ARGUMENTS)
    if "MAP<" in value.type.spark:
        raise UnsupportedError("IN can't compare maps on Spark")
    differs = None
    if value.type == STRING and any(
        is_numeric(part.type) or is_temporal(part.type) for part in call.arguments
    ):
        differs = "Hive's IN compares as strings when a string is among the values"
    if is_text(given.type):
        value = given
    elif value.type == STRING and (own := _in_own_type(given, items)):
        value, items = given, own
    return Call(
        BOOLEAN, f"({{0}} IN ({placeholders(len(items), 1)}))", (value, *items), "in", spark_differs=differs
    )


def _in_own_type(value: Expression, items: Sequence[Expression]) -> list[Expression]:
    """The strings as the value's type, if each is how one of its values prints. Spark can push that down."""
    if value.type not in (*INTEGRALS, DATE) or not all(isinstance(item, Literal) for item in items):
        return []
    own = [cast(item, value.type) for item in items]
    return own if [cast(item, STRING) for item in own] == list(items) else []
