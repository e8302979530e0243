"""Scala from Python: collections, companion objects, and constructors that differ between Spark versions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession

# Many strings cross Py4J as one. No metastore can store this character, and XML can't hold it.
_SEPARATOR = "\uffff"


@cache
def java_class(name: str) -> Any:
    """Py4J finds a dotted name with one call for each dot, so each is looked up once."""
    return getattr(SparkContext._jvm, name)


@cache
def scala_object(name: str) -> Any:
    return getattr(java_class(f"{name}$"), "MODULE$")


def load_class(name: str) -> Any:
    """The `java.lang.Class`, which may come from an added jar."""
    return scala_object("org.apache.spark.util.Utils").classForName(name, True, False)


def option(value: Any) -> Any:
    return java_class("scala.Option").apply(value)


def java_list(items: Iterable[Any]) -> Any:
    result = java_class("java.util.ArrayList")()
    for item in items:
        result.add(item)
    return result


def java_strings(texts: Sequence[str]) -> Any:
    """A list of strings, in a few calls however long it is."""
    if len(texts) < 3 or any(_SEPARATOR in text for text in texts):
        return java_list(texts)
    pieces = java_class("java.util.regex.Pattern").compile(_SEPARATOR).split(_SEPARATOR.join(texts), -1)
    return java_class("org.apache.spark.api.python.PythonUtils").toList(pieces)


def python_strings(texts: Any) -> list[str]:
    """The strings of a Java list, in a few calls however long it is."""
    pieces: list[str] = java_class("java.lang.String").join(_SEPARATOR, texts).split(_SEPARATOR)
    return pieces if len(pieces) == texts.size() else list(texts)


def scala_seq(items: Iterable[Any]) -> Any:
    return java_class("org.apache.spark.api.python.PythonUtils").toSeq(java_list(items)).toList()


def scala_map(entries: Mapping[str, Any]) -> Any:
    return java_class("org.apache.spark.api.python.PythonUtils").toScalaMap(dict(entries))


def construct(class_name: str, **arguments: Any) -> Any:
    """An instance of a Scala class, by its parameters' names.

    A parameter that isn't given takes its default, and an argument that this Spark has no parameter for is
    left out.
    """
    values = [
        arguments[name] if name in arguments else _default(class_name, position)
        for position, name in enumerate(_parameter_names(class_name), 1)
    ]
    return java_class(class_name)(*values)


def frame_of(plan: Any, spark: SparkSession) -> DataFrame:
    """The DataFrame of a logical plan."""
    package = spark._jsparkSession.getClass().getPackage().getName()  # `classic` from Spark 4 on.
    return DataFrame(scala_object(f"{package}.Dataset").ofRows(spark._jsparkSession, plan), spark)


def in_session(frame: DataFrame, spark: SparkSession) -> DataFrame:
    """The same rows, as a DataFrame of another session. Its expressions keep the meaning they were given."""
    return frame_of(frame._jdf.queryExecution().analyzed(), spark)


def frame_of_strings(rows: Sequence[str], spark: SparkSession) -> DataFrame:
    """A DataFrame of one column, `value`, that Spark evaluates in the driver."""
    strings = spark._jsparkSession.createDataset(java_strings(rows), _string_encoder())
    return DataFrame(strings.toDF(), spark)


def collect_strings(frame: DataFrame) -> list[str]:
    """The rows of a DataFrame of one string column that has no NULL."""
    return python_strings(getattr(frame._jdf, "as")(_string_encoder()).collectAsList())


def _string_encoder() -> Any:
    return java_class("org.apache.spark.sql.Encoders").STRING()


@cache
def _parameter_names(class_name: str) -> list[str]:
    widest = max(load_class(class_name).getConstructors(), key=lambda it: it.getParameterCount())
    return [parameter.getName() for parameter in widest.getParameters()]


def _default(class_name: str, position: int) -> Any:
    return getattr(scala_object(class_name), f"$lessinit$greater$default${position}")()
