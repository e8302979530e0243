"""A run's commit protocol, with the updater of the metastore that suits each target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hive2spark.backends.classic.commit.journal import Target
from hive2spark.backends.classic.commit.metastore_updater import CatalogUpdater
from hive2spark.backends.classic.commit.protocol import CommitProtocol, MetastoreUpdater
from hive2spark.backends.classic.delta.updater import DeltaUpdater
from hive2spark.backends.classic.fs.trash import Trash
from hive2spark.backends.classic.run import Run
from hive2spark.backends.classic.spark.session_catalog import forget
from hive2spark.hive.catalog.model import Table


def commit_protocol(
    run: Run, new_table: Table | None = None, row_counts: Mapping[str, int] | None = None
) -> CommitProtocol:
    catalog, files = run.context.catalog, run.files
    plain = CatalogUpdater(catalog, files, new_table, lambda it: forget(it, run.user_spark), row_counts)
    trash = Trash(files, run.hadoop_conf)
    return CommitProtocol(files, _ByFormat(plain, DeltaUpdater(run)), trash.place, run.check_cancelled)


@dataclass(frozen=True)
class _ByFormat:
    plain: MetastoreUpdater
    delta: MetastoreUpdater

    def look_up(self, target: Target) -> Any:
        return self._of(target).look_up(target)

    def record(self, target: Target, found: Any) -> None:
        self._of(target).record(target, found)

    def restore(self, target: Target, found: Any) -> None:
        self._of(target).restore(target, found)

    def _of(self, target: Target) -> MetastoreUpdater:
        return self.delta if target.commit else self.plain
