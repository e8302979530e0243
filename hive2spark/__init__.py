"""Run HiveQL scripts unchanged on Spark, with Hive's results and Hive's files."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from hive2spark.errors import HiveError

if TYPE_CHECKING:
    from hive2spark.session import HiveSession, Result

__all__ = ["HiveError", "HiveSession", "Result"]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext hive2spark`"""
    from hive2spark.magics import HiveMagics

    shell.register_magics(HiveMagics)


def __getattr__(name: str) -> Any:
    """The session is imported at first use, so that `--help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hive2spark import session

    return getattr(session, name)
