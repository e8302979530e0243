"""Calls of Hive's own UDF classes, which PySpark ships, for what Spark's functions can't do exactly.

Spark hands these classes strings for char and varchar, and constants only for arguments that it can fold.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from hive2spark.types.expressions import Call, Expression, Routine
from hive2spark.types.model import HiveType
from hive2spark.udfs.arguments import placeholders

_PACKAGE = "org.apache.hadoop.hive.ql.udf"


def hive_routine(class_name: str) -> Routine:
    """`UDFSubstr` is known to Spark as `hive_substr`, and `GenericUDFDateAdd` as `hive_date_add`."""
    package = _PACKAGE
    if "XPath" in class_name:
        package += ".xml"
    elif class_name.startswith("Generic"):
        package += ".generic"
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name.partition("UDF")[2])
    return Routine(f"hive_{words.lower()}", f"{package}.{class_name}")


def hive_call(
    class_name: str,
    result: HiveType,
    arguments: Sequence[Expression],
    *,
    volatile: bool = False,
    differs: str | None = None,
) -> Call:
    routine = hive_routine(class_name)
    form = f"{routine.name}({placeholders(len(arguments))})"
    return Call(result, form, tuple(arguments), routines=(routine,), volatile=volatile, spark_differs=differs)
