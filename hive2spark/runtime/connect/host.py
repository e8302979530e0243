"""What the compiler asks of a running Spark, asked of a Connect server."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hive2spark.catalog.model import JavaFunction, Storage, Table, TableKind
from hive2spark.quoting import quote_name
from hive2spark.runtime.connect.entries import hive_column
from hive2spark.runtime.connect.failures import refusal
from hive2spark.types.expressions import Expression
from hive2spark.types.model import HiveType

if TYPE_CHECKING:
    from hive2spark.runtime.connect.engine import ConnectEngine


class ConnectHost:
    def __init__(self, engine: ConnectEngine) -> None:
        self._engine = engine

    def spark_view(self, name: str) -> Table | None:
        spark, quoted = self._engine.user_spark, quote_name(name)
        if not (spark.catalog.tableExists(quoted) and spark.catalog.getTable(quoted).isTemporary):
            return None
        columns = tuple(hive_column(column, type_, name) for column, type_ in spark.table(quoted).dtypes)
        return Table("", name, TableKind.SPARK_VIEW, Storage(columns))

    def java_function_kind(self, function: JavaFunction) -> str:
        raise refusal("CREATE FUNCTION")

    def java_function_result(self, function: JavaFunction, arguments: Sequence[Expression]) -> HiveType:
        raise refusal("CREATE FUNCTION")
