"""Works out a function of partition columns once for each partition.

SELECT weekofyear(day), ... FROM sales
=>  the scan of sales has a column for weekofyear(day)
"""

from __future__ import annotations

from dataclasses import replace

from hive2spark.compiler.ir.relations import Aggregation, Compute, Relation, TableScan
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.chains import hoisted, is_plain_step, row_by_row, with_scan
from hive2spark.compiler.optimizer.planning import Planning
from hive2spark.hive.catalog.foreign import is_listed


def derive_from_partitions(tree: Relation, planning: Planning) -> Relation:
    if not planning.capabilities.has_statistics:
        return tree
    return transformed(tree, lambda it: _derived(it, planning) if is_plain_step(it) else it)


def _derived(step: Compute | Aggregation, planning: Planning) -> Relation:
    *_, scan = row_by_row(step.input)
    if not (isinstance(scan, TableScan) and scan.partition_columns and is_listed(scan.table)) or scan.summary:
        return step
    rest, derived = hoisted(step, scan.partition_columns, planning.names)
    if not derived:
        return step
    planning.decisions.append(
        f"Work out {len(derived)} value(s) once for each partition of {scan.table.name}"
    )
    return with_scan(rest, lambda _: replace(scan, derived=scan.derived | derived))
