"""Tells each ordered scan of the filters and the LIMIT just above it.

    SELECT upper(city) FROM sales WHERE amount > 0 LIMIT 10
    =>  the scan of sales may drop rows unless amount > 0, and may stop once 10 have passed

Spark pushes neither into a scan that keeps the order of its files. The query still applies both itself.
"""

from dataclasses import replace

from hive2spark.compiler.ir.facts import is_repeatable
from hive2spark.compiler.ir.relations import (
    Filter,
    Limit,
    Relation,
    TableScan,
    columns_in,
)
from hive2spark.compiler.ir.traversal import transformed
from hive2spark.compiler.optimizer.chains import row_by_row, with_scan
from hive2spark.compiler.optimizer.planning import Planning


def bound_scans(tree: Relation, planning: Planning) -> Relation:
    return transformed(tree, _bounded)


def _bounded(relation: Relation) -> Relation:
    if not isinstance(relation, Filter | Limit):
        return relation
    *between, scan = row_by_row(relation.input)
    if not (isinstance(scan, TableScan) and scan.ordered and scan.sample is None):
        return relation
    if isinstance(relation, Limit):
        if sum(isinstance(it, Filter) for it in between) == len(scan.conditions):
            return with_scan(relation, lambda it: replace(it, limit=relation.skipped + relation.count))
    elif is_repeatable(relation.condition) and columns_in([relation.condition]) <= set(scan.columns):
        return with_scan(relation, lambda it: replace(it, conditions=(*it.conditions, relation.condition)))
    return relation
