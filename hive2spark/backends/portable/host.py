"""What the compiler asks of a running Spark, asked of a Connect server."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import cast

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from hive2spark.backends.functions import register_routines, wrong_arguments
from hive2spark.backends.portable.entries import hive_column
from hive2spark.backends.portable.failures import first_words
from hive2spark.backends.portable.run import Run
from hive2spark.backends.portable.scans import query_frame
from hive2spark.backends.spark_settings import GLOBAL_DATABASE
from hive2spark.errors import ExecutionError
from hive2spark.hive.catalog.model import JavaFunction, Resource, Storage, Table, TableKind
from hive2spark.hive.quoting import quote_path
from hive2spark.hive.types.model import Field
from hive2spark.plan.functions import SparkFunction, java_routine
from hive2spark.plan.queries import Query, Routine

_KINDS = {
    "HiveGenericUDTF": "table",
    "HiveUDAFFunction": "aggregate",
    "HiveGenericUDF": "volatile",
    "HiveSimpleUDF": "volatile",
}


class ConnectHost:
    def __init__(
        self,
        user_spark: SparkSession,
        running: Callable[[], AbstractContextManager[Run]],
        add_resource: Callable[[Resource], None],
    ) -> None:
        self._user_spark = user_spark
        self._running = running
        self._add_resource = add_resource
        self._kinds: dict[str, str] = {}

    def spark_view(self, database: str | None, name: str) -> Table | None:
        spark, quoted = self._user_spark, quote_path(database, name)
        if database and database != self._global_database:
            return None
        try:
            if not (spark.catalog.tableExists(quoted) and spark.catalog.getTable(quoted).isTemporary):
                return None
        except AnalysisException:  # It was a table, which someone has just dropped.
            return None
        columns = tuple(hive_column(column, type_, name) for column, type_ in spark.table(quoted).dtypes)
        return Table(database or "", name, TableKind.SPARK_VIEW, Storage(columns))

    def spark_function(self, name: str) -> SparkFunction | None:
        """None, since Connect has no way to pass a function from one session to another."""
        return None

    @cached_property
    def _global_database(self) -> str:
        return str(self._user_spark.conf.get(GLOBAL_DATABASE)).lower()

    def java_function_kind(self, function: JavaFunction) -> str:
        """The kind, by the wrapper that Spark names in a call's plan, or in the trace if it is refused.

        Nothing tells whether a scalar's answers vary, so each is taken to be volatile.
        """
        if function.java_class not in self._kinds:
            for resource in function.resources:
                self._add_resource(resource)
            evidence = self._plan_or_trace(java_routine(function.java_class))
            kind = next((kind for wrapper, kind in _KINDS.items() if wrapper in evidence), None)
            if kind is None:
                message = f"Class {function.java_class} is no Hive function: {first_words(evidence)}"
                raise ExecutionError(message)
            self._kinds[function.java_class] = kind
        return self._kinds[function.java_class]

    def function_result(self, name: str, call: Query) -> tuple[Field, ...]:
        with self._running() as run:
            register_routines(call.routines, run.routines, run.spark)
            try:
                types = run.spark.sql(call.sql).dtypes
            except AnalysisException as error:
                raise wrong_arguments(name, error) from error
        return tuple(hive_column(column, type_, name) for column, type_ in types)

    def constant_text(self, constant: Query) -> str | None:
        with self._running() as run:
            [(text,)] = query_frame(constant, run).collect()
        return cast(str | None, text)

    def statistics(self, scan: Query) -> None:
        return None

    def _plan_or_trace(self, routine: Routine) -> str:
        with self._running() as run:
            register_routines([routine], run.routines, run.spark)
            call = f"SELECT {routine.name}()"
            try:
                run.spark.sql(call)
                return str(run.spark.sql(f"EXPLAIN EXTENDED {call}").collect()[0][0])
            except AnalysisException as error:
                return str(error)
