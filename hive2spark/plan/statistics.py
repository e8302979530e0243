"""About how large a table is. Plans are chosen by these figures, and no result depends on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from hive2spark.hive.types.model import BINARY, HiveType, is_nested, is_text


@dataclass(frozen=True)
class ColumnStatistics:
    distinct: float | None = None
    low: float | None = None
    high: float | None = None
    """These two are of a number, or of a date in days since 1970."""
    scan: tuple[str, float] | None = None
    """A name for the scan that the column comes from, and its rows. The optimizer fills it in."""


@dataclass(frozen=True)
class TableStatistics:
    """Of the partitions that a scan wants."""

    rows: float
    partitions: int
    is_bucketed: bool
    """Whether the files that were looked at are sealed, with each row in its bucket."""
    columns: Callable[[], Mapping[int, ColumnStatistics]]
    """Gives those of the scan's columns by position. A small query has no use for them."""


def row_bytes(types: Iterable[HiveType]) -> int:
    """About what a row of these types takes in Spark's memory."""
    return 8 + sum(64 if is_nested(it) else 24 if is_text(it) or it == BINARY else 8 for it in types)
