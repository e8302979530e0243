"""Aggregates that gather values into arrays."""

from __future__ import annotations

from hive2spark.types import model
from hive2spark.types.expressions import Aggregate, Call, Expression
from hive2spark.types.model import ArrayType, Field, MapType, StructType
from hive2spark.types.nesting import each_element, holds_map, members, rebuilt
from hive2spark.udfs.arguments import Accepts
from hive2spark.udfs.many_rows import generic_routine, hive_aggregate, quantifier, row_type, takes
from hive2spark.udfs.registry import Invocation, Kind, function

_COLLECTABLE = Accepts("anything but a union", lambda type_: not isinstance(type_, model.UnionType))
# These reach Hive's class and come back unchanged, on every version of Spark.
_PORTABLE = (model.BOOLEAN, *model.INTEGRALS, model.FLOAT, model.DOUBLE, model.DATE)
_OTHER_ORDER = "collect_set() gives its elements in another order"
_FIRST_OF_EACH = (
    "transform(array(named_struct('items', {0}, 'keys', {1})), _all -> transform("
    "array_distinct(_all.keys), _key -> _all.items[array_position(_all.keys, _key) - 1]))[0]"
)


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
        values = _all(value)
        return Call(result, _FIRST_OF_EACH, (values, comparable(values)))
    if quantifier(call):  # Hive finds the distinct values by sorting them.
        return Call(result, "sort_array({0})", (Aggregate(result, "collect_set({0})", (value,)),))
    if value.type in _PORTABLE or model.is_text(value.type):
        return hive_aggregate(generic_routine("GenericUDAFCollectSet"), result, call, (value,), _OTHER_ORDER)
    return Call(result, "array_distinct({0})", (_all(value),), spark_differs=_OTHER_ORDER)


def _all(value: Expression) -> Expression:
    return Aggregate(ArrayType(value.type), "collect_list({0})", (value,))


def comparable(value: Expression) -> Expression:
    """Spark compares no maps. Each becomes its entries, sorted, which are equal where the maps are."""
    if not holds_map(value.type):
        return value
    if isinstance(value.type, ArrayType):
        return each_element(value, comparable)
    if isinstance(value.type, MapType):
        entry = StructType((Field("key", value.type.key), Field("value", value.type.value)))
        entries = comparable(Call(ArrayType(entry), "map_entries({0})", (value,)))
        return Call(entries.type, "sort_array({0})", (entries,))
    parts = [comparable(member) for member in members(value)]
    return rebuilt(value, row_type(parts), parts)
