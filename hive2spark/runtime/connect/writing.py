"""INSERT, CREATE TABLE AS SELECT and TRUNCATE. The rows for one target arrive in one Delta commit."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame
from pyspark.sql.connect.functions import expr

from hive2spark.catalog import formats
from hive2spark.catalog.model import Table
from hive2spark.errors import ExecutionError, HiveError, JobError, SemanticError
from hive2spark.plan.queries import column_name
from hive2spark.plan.writes import Output, TableTarget, Truncate, Write
from hive2spark.quoting import quote_name, quote_text
from hive2spark.runtime.connect import ddl, partitions
from hive2spark.runtime.connect.delimited import Delimited
from hive2spark.runtime.connect.failures import as_hive_errors, refusal
from hive2spark.types.expressions import Call, Expression, Reference
from hive2spark.types.model import ArrayType, HiveType, MapType, StructType
from hive2spark.types.nesting import each_element, each_entry, members, rebuilt
from hive2spark.types.sql import fused, to_sql

if TYPE_CHECKING:
    from hive2spark.runtime.connect.engine import ConnectEngine

_DELIMITED = (formats.LAZY_SIMPLE_SERDE, formats.COLUMNAR_SERDE)
_FAITHFUL = (
    *(formats.ORC_SERDE, formats.PARQUET_SERDE, formats.AVRO_SERDE),
    *(formats.LAZY_BINARY_SERDE, formats.BINARY_COLUMNAR_SERDE, *formats.JSON_SERDES),
)
"""The SerDes that read back the values that they were given."""
_MOST_PARTITIONS = "hive.exec.max.dynamic.partitions"
_NOT_EMPTY = "hive.error.on.empty.partition"
_WHITELIST = "hive.metastore.partition.name.whitelist.pattern"


def write(step: Write, engine: ConnectEngine) -> None:
    targets = [_table_target(output, engine) for output in step.outputs]
    if any(_is_already_there(target, engine) for target in targets):
        return  # SemanticAnalyzer.doPhase1 gives up the whole statement.
    with ExitStack() as stack:
        if step.source:
            _kept(engine.frame(step.source.query), step.source.view, engine, stack)
        frames = [_rows(output, engine, alone=not step.source) for output in step.outputs]
        if len(frames) > 1:
            frames = [_staged(*pair, engine, stack) for pair in zip(frames, targets, strict=True)]
        elif _dynamic_keys(targets[0]):
            frames = [_kept(frames[0], "hive2spark_rows", engine, stack)]
        written = [_partitions(*pair, engine) for pair in zip(frames, targets, strict=True)]
        _refuse_overlap(targets, written)
        done: list[str] = []
        try:
            for frame, target, names in zip(frames, targets, written, strict=True):
                if names:
                    with as_hive_errors():
                        commit(frame, target, engine)
                    done.append(str(target))
        except HiveError as error:
            error.hint = f"Already written: {', '.join(done)}." if done else error.hint
            raise


def truncate(step: Truncate, engine: ConnectEngine) -> None:
    table = step.table
    name = engine.catalog.writable(table).spark_name
    if not table.partition_columns:
        engine.spark.sql(f"DELETE FROM {name}")
    elif emptied := [partition.values for partition in step.partitions]:
        engine.catalog.record_partitions(table, [partitions.name_of(table, values) for values in emptied])
        engine.spark.sql(f"DELETE FROM {name} WHERE {partitions.is_among(table, emptied)}")


def check_target(target: TableTarget, engine: ConnectEngine) -> None:
    table = target.table
    if target.creates:
        ddl.check_new(table)
        return
    engine.catalog.writable(table)
    if not _dynamic_keys(target):
        partitions.check_values(table, target.partition)


def commit(frame: DataFrame, target: TableTarget, engine: ConnectEngine) -> None:
    """`frame` has the values of the table's columns, and then the text of each dynamic partition value."""
    table, catalog, keys = target.table, engine.catalog, _dynamic_keys(target)
    texts = [*map(quote_text, target.partition), *keys]
    values = [
        *map(column_name, range(len(table.storage.columns))),
        *map(partitions.stored_value, texts, table.partition_columns),
    ]
    frame = (frame.hint("rebalance", *keys) if keys else frame).selectExpr(
        *(
            f"{value} AS {quote_name(column.name)}"
            for value, column in zip(values, table.columns, strict=True)
        )
    )
    if target.creates:
        _create(frame, replace(table, created=int(time.time())), engine)
        return
    writer = frame.writeTo(catalog.entry(table).spark_name)
    if not target.overwrite:
        writer.append()
    elif keys:
        writer.overwritePartitions()
    else:
        writer.overwrite(expr(partitions.is_partition(table, target.partition)))
    if (
        target.partition
        and not keys
        and not catalog.has_rows(table, partitions.is_partition(table, target.partition))
    ):
        catalog.record_partitions(table, [partitions.name_of(table, target.partition)])


def _create(frame: DataFrame, table: Table, engine: ConnectEngine) -> None:
    name = engine.catalog.new_name(table)
    writer = frame.writeTo(name).using("delta")
    for key, value in ddl.delta_properties(table).items():
        writer = writer.tableProperty(key, value)
    writer.create()
    engine.catalog.note_created(table, name)


def _table_target(output: Output, engine: ConnectEngine) -> TableTarget:
    target = output.target
    if not isinstance(target, TableTarget):
        raise refusal("INSERT OVERWRITE DIRECTORY", "Write the query's DataFrame with Spark.")
    check_target(target, engine)
    table = target.table
    properties = {**table.storage.serde_properties, **table.properties}
    if table.storage.serde not in (*_DELIMITED, *_FAITHFUL):
        raise refusal(f"Writing to {table.qualified_name} through {table.storage.serde}", "Store it as ORC.")
    if any(key.startswith("skip.") and value.strip() != "0" for key, value in properties.items()):
        raise refusal(f"INSERT into {table.qualified_name}, whose first or last lines Hive would skip,")
    if not target.overwrite and properties.get("immutable", "").lower() == "true":
        whole = bool(_dynamic_keys(target))
        if engine.catalog.has_rows(
            table, "true" if whole else partitions.is_partition(table, target.partition)
        ):
            message = f"Inserting into a non-empty immutable table is not allowed: {table.name}"
            raise SemanticError(message, code=10256)
    return target


def _is_already_there(target: TableTarget, engine: ConnectEngine) -> bool:
    table = target.table
    return target.if_not_exists and bool(
        engine.catalog.partitions(table, [partitions.name_of(table, target.partition)])
    )


def _dynamic_keys(target: TableTarget) -> list[str]:
    return [f"k{i}" for i in range(len(target.table.partition_columns) - len(target.partition))]


def _kept(frame: DataFrame, view: str, engine: ConnectEngine, stack: ExitStack) -> DataFrame:
    """Rows that are computed once. Without the view, each analysis would give rand() another seed."""
    frame.createOrReplaceTempView(view)
    stack.callback(engine.spark.catalog.dropTempView, view)
    engine.spark.catalog.cacheTable(view)
    return engine.spark.table(view)


def _rows(output: Output, engine: ConnectEngine, *, alone: bool) -> DataFrame:
    target = output.target
    assert isinstance(target, TableTarget)
    names = [column_name(i) for i in range(len(output.values))]
    keys = _dynamic_keys(target)
    given = zip((*output.values, *output.partition_values), (*names, *keys), strict=True)
    frame = engine.frame(output.query).selectExpr(*(f"{sql} AS {name}" for sql, name in given))
    if not output.query.scans and alone:
        frame = frame.coalesce(1)  # VALUES make one file, with its rows in their order.
    if output.storage.serde not in _DELIMITED:
        return frame
    delimited = Delimited.of(target.table)
    values = (
        f"{to_sql(delimited.read_back(_with_maps(Reference(written.type, name), declared.type)))} AS {name}"
        for name, written, declared in zip(names, output.columns, output.storage.columns, strict=True)
    )
    return frame.selectExpr(*values, *keys)


def _with_maps(value: Expression, type_: HiveType) -> Expression:
    """The plan gives a delimited SerDe each map as a list of pairs."""
    if "map<" not in str(type_):
        return value
    if isinstance(type_, ArrayType):
        return each_element(value, lambda item: _with_maps(item, type_.element))
    if isinstance(type_, MapType):
        assert isinstance(value.type, ArrayType) and isinstance(value.type.element, StructType)
        held = MapType(*(field.type for field in value.type.element.fields))
        mapping = Call(held, "map_from_entries({0})", (value,))
        return each_entry(mapping, lambda key: key, lambda item: _with_maps(item, type_.value))
    assert isinstance(type_, StructType)
    types = [field.type for field in type_.fields]
    return fused(lambda it: rebuilt(it, type_, list(map(_with_maps, members(it), types))), value)


def _staged(frame: DataFrame, target: TableTarget, engine: ConnectEngine, stack: ExitStack) -> DataFrame:
    """Every branch runs before any table changes. Spark's cache won't do: a commit makes it read again."""
    name = engine.catalog.scratch_name(target.table.database)
    stack.callback(engine.spark.sql, f"DROP TABLE IF EXISTS {name}")
    frame.writeTo(name).using("delta").create()
    return engine.spark.table(name)


def _partitions(frame: DataFrame, target: TableTarget, engine: ConnectEngine) -> list[tuple[str, ...]]:
    """The values of the partitions that the rows go to, once Hive's guards have passed them."""
    keys, settings = _dynamic_keys(target), engine.context.settings
    if not keys:
        return [target.partition]
    most, pattern = settings.integer(_MOST_PARTITIONS, 1000), settings.text(_WHITELIST)
    whole = quote_text(rf"^(?:{pattern})\z")
    unlisted = f"filter(array({', '.join(keys)}), key -> key NOT RLIKE {whole})" if pattern else "NULL"
    rows = frame.select(*keys).distinct().limit(most + 1).selectExpr(unlisted, *keys).collect()
    if len(rows) > most:
        raise ExecutionError(
            f"Too many dynamic partitions: more than {most}, which is {_MOST_PARTITIONS}",
            hint="Partition values are taken from the query's last columns. If those are right, raise it.",
        )
    if not rows and settings.flag(_NOT_EMPTY):
        raise ExecutionError(f"This query creates no partitions, and {_NOT_EMPTY} is true")
    for refused, *values in rows:
        if refused:
            raise JobError(
                f"The partition value '{refused[0]}' doesn't match {_WHITELIST}, which is '{pattern}'"
            )
        partitions.check_values(target.table, (*target.partition, *values))
    return [(*target.partition, *values) for _, *values in rows]


def _refuse_overlap(targets: Sequence[TableTarget], written: Sequence[Sequence[tuple[str, ...]]]) -> None:
    counts = Counter(
        f"{target.table.qualified_name}@{partitions.name_of(target.table, values)}"
        for target, of_target in zip(targets, written, strict=True)
        for values in of_target
    )
    for name, count in counts.items():
        if count > 1:
            raise SemanticError(f"The same output cannot be present multiple times: {name}", code=10087)
