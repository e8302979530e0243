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
    width: float | None = None
    """The mean bytes of a value, where its type doesn't tell."""
    scan: tuple[str, float] | None = None
    """A name for the scan that the column comes from, and its most rows. The optimizer fills it in."""


@dataclass(frozen=True)
class TableStatistics:
    """Of the partitions that a scan wants."""

    rows: float
    partitions: int
    is_sample: bool
    """Whether some partitions weren't looked at. They may be of any size."""
    is_bucketed: bool
    """Whether the files that were looked at are sealed, with each row in its bucket."""
    columns: Callable[[], Mapping[int, ColumnStatistics]]
    """Gives those of the scan's columns by position. A small query has no use for them."""


def has_fixed_width(type_: HiveType) -> bool:
    return not (is_nested(type_) or is_text(type_) or type_ == BINARY)


def row_bytes(types: Iterable[HiveType]) -> int:
    """About what a row of these types takes in Spark's memory, if its values are short."""
    return 8 + sum(8 if has_fixed_width(it) else 24 for it in types)
