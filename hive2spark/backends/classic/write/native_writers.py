"""Where a writer of Spark's own makes the files that Hive's SerDe would.

Spark's bridge to a SerDe is slow, and shuffles a map's entries.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from hive2spark.backends.classic.spark.hive_writer import HiveFormat, NativeWriter
from hive2spark.backends.spark_settings import storage_sql
from hive2spark.compiler.ir.expressions import Expression, Reference
from hive2spark.compiler.ir.nesting import each_leaf
from hive2spark.compiler.ir.text import serde_text, valid_text
from hive2spark.hive.catalog.formats import LAZY_SIMPLE_SERDE, ORC, PARQUET_SERDE, TEXTFILE
from hive2spark.hive.quoting import quote_name, quote_text
from hive2spark.hive.types import model
from hive2spark.hive.types.model import holds
from hive2spark.plan.queries import column_name
from hive2spark.plan.writes import Output

_HIVES_PARQUET = {
    "spark.sql.parquet.writeLegacyFormat": "true",
    "spark.sql.parquet.outputTimestampType": "INT96",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
    "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY",
}
_SAME_IN_ORC = (model.BOOLEAN, model.STRING, model.BINARY, model.DATE, model.TIMESTAMP)
_OWN_TEXT = (model.BINARY, model.VOID, *model.INTERVALS)
_ORC_CODECS = ("NONE", "ZLIB", "SNAPPY")


def with_native_writer(hive_format: HiveFormat, output: Output) -> HiveFormat:
    if output.storage.serde == PARQUET_SERDE:
        return _parquet(hive_format, output)
    if "hive.output.file.extension" in hive_format.options:
        return hive_format
    if (output.storage.serde, hive_format.output_format) == (ORC.serde, ORC.output):
        return _orc(hive_format, output)
    if (output.storage.serde, hive_format.output_format) == (LAZY_SIMPLE_SERDE, TEXTFILE.output):
        return _text(hive_format, output)
    return hive_format


def _parquet(hive_format: HiveFormat, output: Output) -> HiveFormat:
    if not any(holds(column.type, model.MapType) for column in output.columns):
        return hive_format
    options = {"parquet.compression": "UNCOMPRESSED", **_options(hive_format, "parquet.")}
    # DataWritableWriter goes by way of Java's strings, so Hive's Parquet files hold only valid UTF-8.
    values = [each_leaf(value, lambda leaf: leaf == model.STRING, valid_text) for value in _values(output)]
    native = NativeWriter("parquet.ParquetFileFormat", _named(values, output), _HIVES_PARQUET)
    return replace(hive_format, options=options, native=native)


def _orc(hive_format: HiveFormat, output: Output) -> HiveFormat:
    options = _options(hive_format, "orc.")
    plain = all(
        re.fullmatch(r"\w+", column.name) and (column.type in _SAME_IN_ORC or model.is_numeric(column.type))
        for column in output.columns
    )
    if not plain or options["orc.compress"].upper() not in _ORC_CODECS:
        return hive_format
    native = NativeWriter("orc.OrcFileFormat", _named(_values(output), output))
    return replace(hive_format, options=options, native=native)


def _text(hive_format: HiveFormat, output: Output) -> HiveFormat:
    rules = hive_format.properties
    delimiter = _byte(rules.get("field.delim", rules.get("serialization.format", "1")))
    if (
        hive_format.compressed
        or delimiter is None
        or _byte(rules.get("line.delim", "\n")) != "\n"
        or rules.keys() & {"escape.delim", "serialization.encoding"}
        or any(model.is_nested(it.type) or it.type in _OWN_TEXT for it in output.columns)
    ):
        return hive_format
    null = quote_text(rules.get("serialization.null.format", r"\N"))
    fields = ", ".join(f"coalesce({storage_sql(serde_text(value))}, {null})" for value in _values(output))
    native = NativeWriter("text.TextFileFormat", [f"concat_ws({quote_text(delimiter)}, {fields}) AS line"])
    return replace(hive_format, options={**hive_format.options, "compression": "none"}, native=native)


def _byte(given: str) -> str | None:
    """LazyUtils.getByte, for the plain cases: a number or a character, within ASCII."""
    character = chr(int(given)) if re.fullmatch("[0-9]{1,2}", given) else given
    return character if len(character) == 1 and character.isascii() else None


def _options(hive_format: HiveFormat, prefix: str) -> dict[str, str]:
    of_table = {key: value for key, value in hive_format.properties.items() if key.startswith(prefix)}
    return {**hive_format.options, **of_table}


def _values(output: Output) -> list[Expression]:
    return [Reference(column.type, column_name(i)) for i, column in enumerate(output.columns)]


def _named(values: Sequence[Expression], output: Output) -> list[str]:
    pairs = zip(values, output.columns, strict=True)
    return [f"{storage_sql(value)} AS {quote_name(column.name)}" for value, column in pairs]
