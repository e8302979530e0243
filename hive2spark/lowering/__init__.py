"""Statements to plans."""

import time
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from hive2spark.context import Context
from hive2spark.lowering.dispatch import lower
from hive2spark.plan.base import Plan
from hive2spark.syntax.parser import parse

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")  # They register their statements.


def compile_statement(text: str, context: Context) -> Plan:
    return lower(parse(text), replace(context, started=time.time_ns() // 1_000_000))
