"""The function that each kind of step registers its execution with."""

from __future__ import annotations

from collections.abc import Iterable
from functools import singledispatch
from typing import TYPE_CHECKING

from hive2spark.plan.base import Step

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine


@singledispatch
def execute(step: Step, engine: Engine) -> Iterable[str] | None:
    """Run a step. One that prints gives its lines."""
    raise NotImplementedError(type(step).__name__)
