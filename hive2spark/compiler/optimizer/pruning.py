"""Works out which partitions and buckets each scan can skip.

SELECT * FROM p JOIN q ON p.day = q.day WHERE p.day = '2024-03-01'
=>  the scans of p and q each have the partition filter day = '2024-03-01'
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from hive2spark.compiler.ir import relations
from hive2spark.compiler.ir.conditions import conjuncts, joined
from hive2spark.compiler.ir.expressions import Call, Expression
from hive2spark.compiler.ir.relations import Column, Relation, columns_in
from hive2spark.compiler.ir.traversal import relations_in
from hive2spark.compiler.optimizer.bucket_lookups import wanted_buckets
from hive2spark.compiler.optimizer.known import Known, only, with_known
from hive2spark.compiler.optimizer.partition_patterns import partition_pattern
from hive2spark.compiler.optimizer.planning import Planning


def prune_scans(tree: Relation, planning: Planning) -> Relation:
    if not isinstance(tree, relations.MultiInsert):
        return with_known(tree, (), _pruned)
    branches = [with_known(branch, (), _pruned) for branch in tree.branches]
    wanted = [
        it.known for branch in branches for it in relations_in(branch) if isinstance(it, relations.SharedScan)
    ]
    known = [joined("or", [joined("and", each) for each in wanted])] if all(wanted) else []
    return relations.MultiInsert(with_known(tree.source, known, _pruned), branches)


def _pruned(relation: Relation, known: Known) -> Relation:
    match relation:
        case relations.TableScan():
            return _pruned_scan(relation, known)
        case relations.SharedScan():
            return replace(relation, known=only(known, set(relation.columns).__contains__))
        case relations.Join():
            tests = [*conjuncts(relation.condition), *known]
            return replace(relation, is_cartesian=not any(_links(it, relation.right_columns) for it in tests))
    return relation


def _pruned_scan(scan: relations.TableScan, known: Known) -> Relation:
    conditions = only(known, set(scan.partition_columns).__contains__)
    return replace(
        scan,
        partition_filter=joined("and", conditions) if conditions else None,
        partition_pattern=partition_pattern(scan.partition_columns, conditions),
        buckets=wanted_buckets(scan, known),
        known=only(known, set(scan.columns).__contains__),
    )


def _links(condition: Expression, right: Collection[Column]) -> bool:
    """Whether it is an equality between the two sides of a join."""
    if not (isinstance(condition, Call) and condition.name in ("=", "<=>")):
        return False
    return len({column in right for column in columns_in([condition])}) == 2
