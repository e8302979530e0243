"""`INTERVAL (expression) unit` (GenericUDFInternalInterval)."""

from __future__ import annotations

from hive2spark.errors import SemanticError
from hive2spark.types.casts import convert
from hive2spark.types.expressions import Call, Expression
from hive2spark.types.model import INT, INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH, STRING, DecimalType

_FORMS = {
    "year": "make_ym_interval({0}, 0)",
    "month": "make_ym_interval(0, {0})",
    "day": "make_dt_interval({0})",
    "hour": "make_dt_interval(0, {0})",
    "minute": "make_dt_interval(0, 0, {0})",
    "second": "make_dt_interval(0, 0, 0, {0})",
}


def interval_of(amount: Expression, unit: str) -> Expression:
    if amount.type not in (INT, STRING):
        raise SemanticError(
            f"The amount of an interval must be an int or a string, not {amount.type}", code=10016
        )
    type_ = INTERVAL_YEAR_MONTH if unit.startswith(("year", "month")) else INTERVAL_DAY_TIME
    if unit not in _FORMS:
        return convert(convert(amount, STRING), type_)
    return Call(type_, _FORMS[unit], (convert(amount, DecimalType(18, 6) if unit == "second" else INT),))
