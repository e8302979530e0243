"""Statements whose rows go to the user: queries and EXPLAIN."""

from __future__ import annotations

from hive2spark.analysis.relations import Column, Compute, Filter, Limit, Relation, Rows, TableScan, Windowed
from hive2spark.analysis.scripts import as_text
from hive2spark.analysis.selects import new_environment
from hive2spark.context import Context
from hive2spark.lowering.dispatch import lower
from hive2spark.lowering.queries import write_query
from hive2spark.plan.base import Plan
from hive2spark.plan.queries import Explain, Select, column_name
from hive2spark.syntax.limits import room_to_recurse
from hive2spark.syntax.nodes import ExplainStatement, QueryStatement
from hive2spark.types.casts import convert
from hive2spark.types.expressions import Reference
from hive2spark.types.model import STRING, DecimalType, Field
from hive2spark.types.sql import to_sql
from hive2spark.types.text import presented
from hive2spark.udfs.arguments import is_constant


@lower.register
def _lower_query(statement: QueryStatement, context: Context) -> Plan:
    with room_to_recurse():
        environment = new_environment(context)
        result = environment.query(statement.query)
        unpadded = _fetched_decimal_constants(result.relation)
        query = write_query(result, environment.compilation, shown=True)
        columns = [Reference(field.type, column_name(index)) for index, field in enumerate(query.columns)]
        values = tuple(to_sql(presented(column)) for column in columns)
        texts = tuple(
            to_sql(convert(column, STRING) if bound in unpadded else as_text(column))
            for column, bound in zip(columns, result.columns, strict=True)
        )
    qualified = context.settings.flag("hive.resultset.use.unique.column.names", default=True)
    header = tuple(
        Field(
            f"{output.table}.{output.name}" if qualified and output.table else output.name, output.column.type
        )
        for output in result.outputs
    )
    return Plan((Select(query, values, texts),), header)


def _fetched_decimal_constants(relation: Relation) -> set[Column]:
    """Where Hive needs no job, it prints a constant decimal with its own scale, not its type's."""
    found: set[Column] = set()
    while isinstance(relation, Compute | Filter | Limit) and not isinstance(relation, Windowed):
        if isinstance(relation, Compute):
            found |= {column for column, value in relation.values.items() if is_constant(value)}
        relation = relation.input
    fetched = isinstance(relation, TableScan | Rows)
    return {column for column in found if fetched and isinstance(column.type, DecimalType)}


@lower.register
def _lower_explain(statement: ExplainStatement, context: Context) -> Plan:
    return Plan((Explain(lower(statement.statement, context)),), (Field("Explain", STRING),))
