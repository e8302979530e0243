"""The tables and partitions that statements write to, with Hive's checks (BaseSemanticAnalyzer.TableSpec)."""

from __future__ import annotations

from collections.abc import Sequence

from hive2spark.catalog.model import Table, TableKind
from hive2spark.context import Context
from hive2spark.errors import SemanticError, UnsupportedError, did_you_mean
from hive2spark.lowering.partitions import partition_value
from hive2spark.syntax.nodes import PartitionTerm

_PLAIN_PROVIDERS = ("hive", "orc", "parquet")


def require_writable(table: Table, offset: int | None = None) -> Table:
    """Every statement that changes a table's files comes through here."""
    name = table.qualified_name
    if table.kind in (TableKind.VIEW, TableKind.SPARK_VIEW):
        message = f"A view cannot be used as target table for LOAD or INSERT: {name}"
        raise SemanticError(message, code=10090, offset=offset)
    if table.transactional:
        raise UnsupportedError(f"{name} is a transactional table, which can't be written yet", offset=offset)
    if "storage_handler" in table.properties:
        raise UnsupportedError(f"{name} has a storage handler, which is not supported", offset=offset)
    # Such a table's files follow Spark's rules or a log, which the metastore's entry says nothing of.
    if (
        provider := table.properties.get("spark.sql.sources.provider", "hive").lower()
    ) not in _PLAIN_PROVIDERS:
        raise UnsupportedError(
            f"{name} is a Spark table USING {provider}, which can't be written", offset=offset
        )
    return table


def given_values(table: Table, terms: Sequence[PartitionTerm], context: Context) -> dict[str, str]:
    """The values in a PARTITION clause, by column."""
    columns = {column.name: column for column in table.partition_columns}
    for position, term in enumerate(terms):
        if not columns:
            message = f"Table {table.qualified_name} is not partitioned, but a partition is given"
            raise SemanticError(message, offset=term.offset)
        if term.column not in columns:
            message = f"Partition spec contains the non-partition column '{term.column}'"
            raise SemanticError(message, offset=term.offset, hint=did_you_mean(term.column, columns))
        if any(term.column == earlier.column for earlier in terms[:position]):
            raise SemanticError(f"Partition column '{term.column}' is given twice", offset=term.offset)
    return {
        term.column: partition_value(term, columns[term.column], context)
        for term in terms
        if term.value is not None
    }


def static_values(
    table: Table, terms: Sequence[PartitionTerm], context: Context, offset: int | None
) -> tuple[str, ...]:
    """The values of the leading partition columns. Those that follow are dynamic."""
    names = [column.name for column in table.partition_columns]
    if names and not terms:
        message = "Need to specify partition columns because the destination table is partitioned"
        raise SemanticError(message, code=10062, offset=offset, hint=f"Add PARTITION ({', '.join(names)}).")
    values = given_values(table, terms, context)
    if len(values) < len(terms):
        _check_dynamic(names, terms, values, context)
    elif missing := [name for name in names if not values.get(name)]:
        message = f"Partition not found: no value is given for '{missing[0]}'"
        raise SemanticError(message, code=10006, offset=terms[0].offset)
    return tuple(values[name] for name in names[: len(values)])


def _check_dynamic(
    names: Sequence[str], terms: Sequence[PartitionTerm], values: dict[str, str], context: Context
) -> None:
    offset = terms[0].offset
    strict = context.settings.text("hive.exec.dynamic.partition.mode", "strict").strip().lower() == "strict"
    if strict and not values and len(terms) == len(names):
        raise SemanticError(
            "Dynamic partition strict mode requires at least one static partition column. "
            "To turn this off set hive.exec.dynamic.partition.mode=nonstrict",
            code=10096,
            offset=offset,
        )
    if len(terms) < len(names) or set(values) != set(names[: len(values)]):
        message = "Dynamic partition cannot be the parent of a static partition"
        hint = f"The table is partitioned by ({', '.join(names)}). Name them all, with static ones leading."
        raise SemanticError(message, code=10094, offset=offset, hint=hint)
    if not context.settings.flag("hive.exec.dynamic.partition", True):
        raise SemanticError(
            "Dynamic partition is disabled. Set hive.exec.dynamic.partition=true, or give each column a value",
            code=10095,
            offset=offset,
        )
