"""Files that aren't ORC or Parquet, through Hive's own InputFormat and SerDe."""

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import DataFrame

from hive2spark.backends.classic.run import Run
from hive2spark.backends.classic.scan.layouts import Layout, view_columns
from hive2spark.backends.classic.scan.line_skipping import counts_lines, without_skipped_lines
from hive2spark.backends.classic.scan.serdes import available_class
from hive2spark.backends.classic.scan.sources import Source
from hive2spark.backends.classic.spark.serde_rdd import serde_frame
from hive2spark.backends.spark_settings import storage_sql
from hive2spark.compiler.emit.forms import Sql
from hive2spark.compiler.ir.casts import convert, convert_leaves
from hive2spark.compiler.ir.expressions import Expression, Reference
from hive2spark.errors import UnsupportedError
from hive2spark.hive.catalog.formats import AVRO_SERDE, COLUMNAR_SERDE, LAZY_SIMPLE_SERDE
from hive2spark.hive.quoting import quote_name
from hive2spark.hive.types.model import (
    STRING,
    TIMESTAMP,
    CharType,
    Field,
    HiveType,
    UnionType,
    types_in,
    with_leaves,
)
from hive2spark.plan.queries import Scan


def read_with_serde(scan: Scan, layout: Layout, sources: Sequence[Source], run: Run) -> DataFrame:
    layout = replace(layout, serde=available_class(layout.serde, run))
    available_class(layout.input_format, run)
    declared = scan.table.storage.columns
    used = [position for position in scan.columns if position < len(declared)]
    for position in used:
        _refuse_unions(declared[position], scan)

    # Spark would cut a timestamp's nanoseconds without a word. It gets the text, and our cast refuses them.
    as_text = set(used) if layout.serde != AVRO_SERDE else set()  # AvroSerDe has only milliseconds.
    raw_text = {position for position in used if _is_plain_text(position, layout, scan)}
    stored = [_times_as_text(it) if i in raw_text else it for i, it in enumerate(layout.columns)]
    wanted = [_times_as_text(it) if i in as_text else it for i, it in enumerate(declared)]

    def data_column(position: int) -> str:
        column, type_ = wanted[position], declared[position].type
        value = Reference(with_leaves(column.type, _padded), quote_name(column.name))
        converted = convert_leaves(value, type_, _from_lazy_text if position in raw_text else convert)
        return storage_sql(converted, run.context.capabilities)

    by_line = counts_lines(layout, sources)
    fields = slice(max(used, default=0) + 1 if _may_stop_early(layout) else None)
    told = replace(layout, columns=tuple(stored[fields]))
    frame = serde_frame(told, wanted[fields], used, sources, run, ordered=by_line or scan.ordered)
    if by_line:
        frame = without_skipped_lines(frame, layout, sources, run)
    return frame.selectExpr(*view_columns(scan, data_column, "input_file_name()"))


def _may_stop_early(layout: Layout) -> bool:
    """LazySimpleSerDe splits a line only as far as the last column that it is told of."""
    return layout.serde == LAZY_SIMPLE_SERDE and not layout.setting("serialization.last.column.takes.rest")


def _is_plain_text(position: int, layout: Layout, scan: Scan) -> bool:
    """Whether its timestamps can be read as they stand, with no slow round trip through a Timestamp."""
    type_ = scan.table.columns[position].type
    return (
        layout.serde in (LAZY_SIMPLE_SERDE, COLUMNAR_SERDE)
        and not layout.setting("timestamp.formats")
        and position < len(layout.columns)
        and layout.columns[position].type == type_
        and TIMESTAMP in types_in(type_)
    )


def _times_as_text(column: Field) -> Field:
    return replace(column, type=with_leaves(column.type, lambda leaf: STRING if leaf == TIMESTAMP else leaf))


def _from_lazy_text(text: Expression, type_: HiveType) -> Expression:
    value = convert(text, type_)
    if type_ == TIMESTAMP:  # Unlike a cast, LazyTimestamp takes no date without a time.
        return Sql(type_, "IF(contains(trim({0}), ' '), {1}, NULL)", (text, value))
    return value


def _padded(type_: HiveType) -> HiveType:
    return STRING if isinstance(type_, CharType) else type_


def _refuse_unions(column: Field, scan: Scan) -> None:
    if with_leaves(column.type, lambda leaf: STRING if isinstance(leaf, UnionType) else leaf) != column.type:
        raise UnsupportedError(
            f"Column {column.name} of {scan.table.qualified_name} holds a uniontype, which Spark can't read"
        )
