"""The frames of a session's latest scans. Making one takes Spark about as long as planning a small query."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from pyspark.sql import DataFrame

from hive2spark.hive.types.model import TIMESTAMP, is_nested
from hive2spark.plan.queries import Scan

_MOST_KEPT = 48


@dataclass(frozen=True, eq=False)
class _Kept:
    bare: Scan
    """The scan without its columns."""
    columns: set[int]
    basis: object
    frame: DataFrame


class RecentScans:
    def __init__(self) -> None:
        self._kept: list[_Kept] = []

    def frame(self, scan: Scan, basis: object, read: Callable[[Scan], DataFrame]) -> DataFrame:
        """What `read` gives for the scan, perhaps with more columns. `basis` is all else that it depends on.

        Spark prunes the columns that a query doesn't use, so a new frame keeps those of the last one too.
        """
        bare, wanted = replace(scan, columns=()), set(scan.columns)
        alike = (it for it in self._kept if it.bare == bare and it.basis == basis)
        last = next((it for it in alike if _are_free(it.columns - wanted, scan)), None)
        if last and wanted <= last.columns:
            return last.frame
        wanted |= last.columns if last else set()
        made = _Kept(bare, wanted, basis, read(replace(scan, columns=tuple(sorted(wanted)))))
        others = [it for it in self._kept if it is not last]
        self._kept = [made, *others][:_MOST_KEPT]
        return made.frame


def _are_free(positions: set[int], scan: Scan) -> bool:
    """Times and nested values may need a slower reader, even if nothing looks at them."""
    types = (scan.table.columns[at].type for at in positions)
    return not any(it == TIMESTAMP or is_nested(it) for it in types)
