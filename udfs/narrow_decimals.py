"""Division of decimals that are small enough for whole numbers of 64 bits, which is three times as quick."""

from __future__ import annotations

from decimal import Decimal

from hive2spark.compiler.emit.forms import Sql
from hive2spark.compiler.ir.expressions import Call, Expression, Literal
from hive2spark.compiler.ir.facts import is_at_hand
from hive2spark.hive.types.model import BIGINT, DecimalType
from hive2spark.udfs.shortcuts import condition, native_if

_EXACT_DIGITS = 15  # A double keeps so many.
_WHOLE_DIGITS = 18
_LEAST_ROOM = 5


def quotient(call: Call, general: Sql) -> Expression:
    """Hive's quotient, rounded half away from zero to the call's scale."""
    dividend, divisor = call.arguments
    types = call.type, dividend.type, divisor.type
    result, above, below = (it.scale for it in types if isinstance(it, DecimalType))
    shift = result - above + below
    room = min(_WHOLE_DIGITS - shift, _EXACT_DIGITS)
    if shift < 0 or room < _LEAST_ROOM or max(above, below) > _EXACT_DIGITS:
        return general
    if not all(is_at_hand(it) or isinstance(it, Literal) for it in call.arguments):
        return general
    digits = f"({{0}} * {2 * 10**shift}L + IF({{0}} < 0, - abs({{1}}), abs({{1}}))) DIV ({{1}} * 2L)"
    unit = f"{Decimal(1).scaleb(-result):f}BD"
    sql = f"CAST(CAST({digits} AS DECIMAL(19, 0)) * {unit} AS {call.type.spark})"
    fast = Sql(call.type, sql, (_unscaled(dividend, above), _unscaled(divisor, below)))
    return native_if([*_has_digits(dividend, room), *_has_digits(divisor, _EXACT_DIGITS)], fast, general)


def _unscaled(number: Expression, scale: int) -> Expression:
    return Sql(BIGINT, f"CAST(rint(CAST({{0}} AS DOUBLE) * 1E{scale}D) AS BIGINT)", (number,))


def _has_digits(number: Expression, most: int) -> list[Expression]:
    """The condition that it has no more than so many, with those of its fraction."""
    assert isinstance(number.type, DecimalType)
    if number.type.precision <= most:
        return []
    return condition(f"abs(CAST({{0}} AS DOUBLE)) < 1E{most - number.type.scale}D", number)
