"""Aggregates that gather values into arrays."""

from __future__ import annotations

from hive2spark.quoting import quote_name
from hive2spark.types import model
from hive2spark.types.expressions import Aggregate, Call, Expression
from hive2spark.types.model import ArrayType, Field, HiveType, MapType, StructType
from hive2spark.udfs.arguments import Accepts
from hive2spark.udfs.many_rows import generic_routine, hive_aggregate, quantifier, takes
from hive2spark.udfs.registry import Invocation, Kind, function

_COLLECTABLE = Accepts("anything but a union", lambda type_: not isinstance(type_, model.UnionType))
# These reach Hive's class and come back unchanged, on every version of Spark.
_PORTABLE = (model.BOOLEAN, *model.INTEGRALS, model.FLOAT, model.DOUBLE, model.DATE)
_OTHER_ORDER = "collect_set() gives its elements in another order"


@function("collect_list", "collect_list(x)", "An array of the values that aren't NULL.", Kind.AGGREGATE)
def collect_list(call: Invocation) -> Expression:
    (value,) = takes(call, _COLLECTABLE)
    return collect_set(call) if quantifier(call) else _all(value)


@function(
    "collect_set",
    "collect_set(x)",
    "An array of the different values that aren't NULL, in the order that they first came.",
    Kind.AGGREGATE,
)
def collect_set(call: Invocation) -> Expression:
    (value,) = takes(call, _COLLECTABLE)
    result = ArrayType(value.type)
    if holds_map(value.type):
        key = _comparable_form(value.type, "_item")
        firsts = "transform(array_distinct(_keys), _key -> _items[array_position(_keys, _key) - 1])"
        keyed = f"transform(array(transform(_items, _item -> {key})), _keys -> {firsts})[0]"
        return Call(result, f"transform(array({{0}}), _items -> {keyed})[0]", (_all(value),))
    if quantifier(call):  # Hive finds the distinct values by sorting them.
        return Call(result, "sort_array({0})", (Aggregate(result, "collect_set({0})", (value,)),))
    if value.type in _PORTABLE or model.is_text(value.type):
        return hive_aggregate(generic_routine("GenericUDAFCollectSet"), result, call, (value,), _OTHER_ORDER)
    return Call(result, "array_distinct({0})", (_all(value),), spark_differs=_OTHER_ORDER)


def _all(value: Expression) -> Expression:
    return Aggregate(ArrayType(value.type), "collect_list({0})", (value,))


def holds_map(type_: HiveType) -> bool:
    match type_:
        case ArrayType():
            return holds_map(type_.element)
        case StructType():
            return any(holds_map(field.type) for field in type_.fields)
    return isinstance(type_, MapType)


def comparable(value: Expression) -> Expression:
    """Spark compares no maps. Each becomes its entries, sorted, which are equal where the maps are."""
    if not holds_map(value.type):
        return value
    return Call(_comparable_type(value.type), _comparable_form(value.type, "({0})"), (value,))


def _comparable_type(type_: HiveType) -> HiveType:
    match type_:
        case ArrayType():
            return ArrayType(_comparable_type(type_.element))
        case MapType():
            return ArrayType(
                StructType((Field("key", type_.key), Field("value", _comparable_type(type_.value))))
            )
        case StructType():
            fields = enumerate(type_.fields, 1)
            return StructType(tuple(Field(f"col{at}", _comparable_type(it.type)) for at, it in fields))
    return type_


def _comparable_form(type_: HiveType, sql: str) -> str:
    """An inner lambda may hide `_part`, as it needs nothing of the outer one."""
    if isinstance(type_, MapType):
        values = _comparable_form(type_.value, "_part")
        return f"sort_array(map_entries(transform_values({sql}, (_key, _part) -> {values})))"
    if isinstance(type_, ArrayType):
        return f"transform({sql}, _part -> {_comparable_form(type_.element, '_part')})"
    if isinstance(type_, StructType):
        names = (quote_name(field.name).replace("{", "{{").replace("}", "}}") for field in type_.fields)
        fields = ", ".join(
            f"'col{at}', {_comparable_form(field.type, f'{sql}.{name}')}"
            for at, (field, name) in enumerate(zip(type_.fields, names, strict=True), 1)
        )
        return f"IF({sql} IS NULL, NULL, named_struct({fields}))"
    return sql
