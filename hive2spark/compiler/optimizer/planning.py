"""What the passes know of one statement, and what they have decided."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hive2spark.compiler.ir.names import Names
from hive2spark.compiler.ir.relations import Column, Relation, TableScan
from hive2spark.compiler.ir.traversal import common_sources, relations_in
from hive2spark.compiler.optimizer.estimates import Estimates
from hive2spark.hive.settings.store import Settings
from hive2spark.plan.capabilities import Capabilities


@dataclass
class Planning:
    names: Names
    settings: Settings
    capabilities: Capabilities
    results: Sequence[Column]
    estimates: Estimates
    alone: Callable[[Relation], Relation]
    """Optimizes a relation as a query of its own, since no pass looks into one that is shared."""
    decisions: list[str] = field(default_factory=list)
    """In words, for EXPLAIN."""

    @property
    def least_rows(self) -> int:
        return self.settings.integer("hive2spark.optimizer.min.rows")

    def is_large(self, relation: Relation) -> bool:
        """Whether it is known to read enough rows to repay planning. Small ones keep Hive's order of rows."""
        estimate = self.estimates.rows_read(relation)
        return estimate is not None and estimate >= self.least_rows


def described(relation: Relation) -> str:
    """By the tables that it reads."""
    operators = (it for root in (relation, *common_sources(relation)) for it in relations_in(root))
    names = [it.table.name for it in operators if isinstance(it, TableScan)]
    return ", ".join(dict.fromkeys(names)) or "values"
