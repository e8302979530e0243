"""Query trees to Spark SQL."""

from __future__ import annotations

from sqlglot import exp

from hive2spark.analysis.environment import Compilation
from hive2spark.analysis.ordering import in_hive_order
from hive2spark.analysis.pruning import either, prune
from hive2spark.analysis.relations import Column, SharedScan
from hive2spark.analysis.scopes import Result, Source
from hive2spark.analysis.selects import bind_select, new_environment
from hive2spark.analysis.sources import bind_from
from hive2spark.analysis.views import expand_view
from hive2spark.context import Context
from hive2spark.lowering.query_sql import SHARED_VIEW, Writer
from hive2spark.plan.queries import Query, SharedSource, column_name
from hive2spark.syntax.limits import room_to_recurse
from hive2spark.syntax.nodes import Insert
from hive2spark.types.model import INT, Field

__all__ = ["compile_branches", "compile_query", "expand_view", "write_query"]


def compile_query(tree: exp.Expr, context: Context) -> Query:
    with room_to_recurse():
        environment = new_environment(context)
        return write_query(environment.query(tree), environment.compilation)


def compile_branches(insert: Insert, context: Context) -> tuple[SharedSource | None, list[Query]]:
    """Each branch's query. Several branches read their source's columns and partitions from one view."""
    if insert.source is None:
        return None, [compile_query(branch.query, context) for branch in insert.branches]
    with room_to_recurse():
        environment = new_environment(context).with_tables(insert.source)
        compilation, source = environment.compilation, bind_from(insert.source, environment)
        if len(insert.branches) == 1:
            return None, [
                write_query(bind_select(insert.branches[0].query, source, environment), compilation)
            ]
        columns = list(dict.fromkeys(binding.column for binding in source.scope.bindings))
        scans = [SharedScan(columns) for _ in insert.branches]
        used: dict[Column, int] = {}
        queries = [
            write_query(bind_select(branch.query, Source(scan, source.scope), environment), compilation, used)
            for branch, scan in zip(insert.branches, scans, strict=True)
        ]
        relation = in_hive_order(source.relation) if any(scan.ordered for scan in scans) else source.relation
        prune(relation, context.settings, either([scan.known for scan in scans]))
        writer = Writer(compilation)
        sql = writer.query(relation, list(used), [column_name(position) for position in used.values()])
        fields = tuple(Field(column.sql, column.type) for column in used) or (Field("1", INT),)
        return SharedSource(
            SHARED_VIEW, Query(sql, fields, tuple(writer.scans), tuple(writer.routines))
        ), queries


def write_query(
    result: Result, compilation: Compilation, shared: dict[Column, int] | None = None, *, shown: bool = False
) -> Query:
    """`shown` is for rows that go to the user."""
    relation = in_hive_order(result.relation, shown=shown)
    prune(relation, compilation.context.settings)
    writer = Writer(compilation, shared)
    sql = writer.query(relation, result.columns, [column_name(index) for index in range(len(result.outputs))])
    fields = tuple(Field(output.name, output.column.type) for output in result.outputs)
    return Query(sql, fields, tuple(writer.scans), tuple(writer.routines), compilation.take_notes())
