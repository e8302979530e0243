"""A window's ROWS or RANGE frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from hive2spark.analysis.relations import SortKey
from hive2spark.errors import SemanticError, UnsupportedError
from hive2spark.syntax.trees import start_of
from hive2spark.types import model
from hive2spark.types.expressions import Call, Expression, Literal
from hive2spark.types.literals import TRUE

_UNBOUNDED = Decimal("Infinity")
_MOST_ROWS = 2**31 - 1


def bind_frame(frame: exp.WindowSpec, order: Sequence[SortKey]) -> tuple[str, Sequence[SortKey]]:
    """The frame as Spark SQL, and the order to use it with. An edge is its distance after the current row."""
    start, end = (_edge(frame.args[edge], frame.args[f"{edge}_side"]) for edge in ("start", "end"))
    if start == _UNBOUNDED or end == -_UNBOUNDED or start > end:
        raise SemanticError("A window's frame can't start after its end", offset=start_of(frame))
    if frame.args["kind"] == "rows":
        start, end = (
            _UNBOUNDED.copy_sign(edge) if abs(edge) >= _MOST_ROWS else edge for edge in (start, end)
        )
    elif any(edge and edge.is_finite() for edge in (start, end)):
        if len(order) > 1:
            message = "Range value based Window Frame can have only 1 Sort Key"
            raise SemanticError(message, offset=start_of(frame))
        start, end, key = _by_value(start, end, order[0] if order else SortKey(TRUE), frame)
        order = [key]
    return f"{frame.args['kind'].upper()} BETWEEN {_text(start)} AND {_text(end)}", order


def _edge(distance: int | None, side: str) -> Decimal:
    return (_UNBOUNDED if distance is None else Decimal(distance)) * (-1 if side == "preceding" else 1)


def _text(edge: Decimal) -> str:
    distance = f"{abs(edge):f}" if edge.is_finite() else "UNBOUNDED"
    return f"{distance} {'PRECEDING' if edge < 0 else 'FOLLOWING'}" if edge else "CURRENT ROW"


def _by_value(
    start: Decimal, end: Decimal, key: SortKey, frame: exp.Expr
) -> tuple[Decimal, Decimal, SortKey]:
    """ValueBoundaryScanner leaves out the value at a start of `n FOLLOWING` or an end of `n PRECEDING`."""
    measure, unit, step = _measure(key.value)
    if start <= 0 <= end:
        start, end = (edge * unit if edge.is_finite() else edge for edge in (start, end))
        return start, end, replace(key, value=measure)
    if step is None or start == end:
        message = f"This RANGE frame, which leaves out the current row, is not supported on {key.value.type}"
        raise UnsupportedError(message, offset=start_of(frame))
    if start > 0 or not key.descending:
        # In Spark, the frame of a NULL holds every NULL. Here Hive's holds none, like that of a far value.
        far = 10 ** (36 - measure.type.scale) if isinstance(measure.type, model.DecimalType) else 2**62
        null = Literal(measure.type, far if key.nulls_first == key.descending else -far)
        measure = Call(measure.type, "coalesce({0}, {1})", (measure, null))
    return start * unit + step * (start > 0), end * unit - step * (end < 0), replace(key, value=measure)


def _measure(key: Expression) -> tuple[Expression, int, Decimal | None]:
    """The key as a number, how much of that a distance of 1 is, and the least that two values can differ.

    Spark adds the distance to the key in the key's own type, so that must be wide. Between two unequal
    strings, Hive's distance is too great for any frame.
    """
    type_ = key.type
    if type_ == model.DATE:
        return Call(model.BIGINT, "CAST(unix_date({0}) AS BIGINT)", (key,)), 1, Decimal(1)
    if type_ == model.TIMESTAMP:
        return Call(model.BIGINT, "unix_millis({0})", (key,)), 1000, Decimal(1)
    if type_ in model.INTEGRALS:
        return _widened(key, model.BIGINT), 1, Decimal(1)
    if isinstance(type_, model.DecimalType):
        return _widened(key, model.DecimalType(38, type_.scale)), 1, Decimal(1).scaleb(-type_.scale)
    return (_widened(key, model.DOUBLE), 1, None) if model.is_numeric(type_) else (key, 0, None)


def _widened(key: Expression, type_: model.HiveType) -> Expression:
    return Call(type_, f"CAST({{0}} AS {type_.spark})", (key,))
