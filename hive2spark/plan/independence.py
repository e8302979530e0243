"""Whether an insert can do its work before those ahead of it in the script have been published."""

from __future__ import annotations

from collections.abc import Container, Iterable

from hive2spark.hive.catalog.foreign import is_listed
from hive2spark.plan.base import Plan
from hive2spark.plan.writes import TableTarget, Write

_BEYOND_SPARK = frozenset({"reflect", "reflect2", "in_file"})


def write_of(plan: Plan) -> Write | None:
    """The plan's one step, if it only fills tables."""
    match plan.steps:
        case [Write() as write] if all(isinstance(it.target, TableTarget) for it in write.outputs):
            return write
    return None


def may_go_ahead(plan: Plan, earlier: Iterable[Write], built_in: Container[str]) -> bool:
    """Whether its rows are the same now as after the earlier writes, and making them shows to nobody."""
    effects, write = plan.effects, write_of(plan)
    if write is None or effects.scripts or effects.reads_clock:
        return False
    if not all(it in built_in and it not in _BEYOND_SPARK for it in effects.functions):
        return False
    own, read = _targets([write]), [it.table for it in effects.reads]
    # These look at their table, or lock it, before they stage anything.
    if any(
        it.if_not_exists or it.table.transactional or (it.creates and it.table.storage.location) for it in own
    ):
        return False
    names = {it.qualified_name for it in read} | effects.tables.keys() - {
        it.table.qualified_name for it in own
    }
    return all(map(is_listed, read)) and not any(
        before.table.qualified_name in names or any(_is_in_the_way(before, it) for it in own)
        for before in _targets(earlier)
    )


def _targets(writes: Iterable[Write]) -> list[TableTarget]:
    return [it.target for write in writes for it in write.outputs if isinstance(it.target, TableTarget)]


def _is_in_the_way(first: TableTarget, second: TableTarget) -> bool:
    """Two inserts into one table are like two sessions'. An overwrite empties folders inside its own."""
    if first.table.qualified_name == second.table.qualified_name:
        return first.creates or second.creates
    outer, inner = sorted(f"{it.table.storage.location or ''}/" for it in (first, second))
    return outer != "/" and inner.startswith(outer)
