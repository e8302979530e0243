"""Runs changes to the catalog, after making sure that they lose no files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hive2spark.catalog.model import Database, Table, TableKind
from hive2spark.errors import ExecutionError
from hive2spark.plan import definitions as steps
from hive2spark.runtime.dispatch import execute
from hive2spark.runtime.files import is_within
from hive2spark.runtime.jvm import java_class
from hive2spark.runtime.metastore.client import TRASH_INTERVAL
from hive2spark.runtime.spark_caches import forget
from hive2spark.runtime.transactional.definitions import apply_transactional, concerns_transactions
from hive2spark.runtime.writing.guards import refuse_if_any_protected, refuse_if_protected
from hive2spark.runtime.writing.recovery import settle

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine


@execute.register(steps.CatalogChange)
def _change(step: steps.CatalogChange, engine: Engine) -> None:
    if isinstance(step, steps.TableChange) and not isinstance(step, steps.CreateTable):
        settle(step.table, engine)
    match step:
        case steps.DropDatabase(database, cascade):
            _check_dropped_database(database, cascade, engine)
        case steps.DropTable(table):
            _check_dropped(_owned_folders(table, engine), engine)
        case steps.DropPartitions(table, names):
            _check_dropped(_owned_partition_folders(table, names, engine), engine)
        case steps.RenamePartition(table, old) if table.kind is TableKind.MANAGED and old.storage.location:
            refuse_if_protected(old.storage.location, engine)
        case steps.ExchangePartitions(_, source):
            settle(source, engine)
    if concerns_transactions(step):
        apply_transactional(step, engine)
    else:
        steps.apply_change(step, engine.context)
    if isinstance(step, steps.TableChange):
        forget(step.table, engine.user_spark)
    if isinstance(step, steps.CreateTable) and step.table.temporary:
        _make_temporary_folder(step.table, engine)
    elif isinstance(step, steps.DropTable) and step.table.temporary:
        _remove_temporary_folder(step, engine)


def _make_temporary_folder(table: Table, engine: Engine) -> None:
    created = engine.context.catalog.table(table.database, table.name)
    assert created and created.storage.location
    engine.files.make_folder(created.storage.location)


def _remove_temporary_folder(step: steps.DropTable, engine: Engine) -> None:
    """A folder named with LOCATION may hold files that were there before, so it goes to the trash."""
    for folder in _owned_folders(step.table, engine):
        if not (step.purge or is_within(folder, engine.scratch)) and engine.files.exists(folder):
            path, conf = java_class("org.apache.hadoop.fs.Path")(folder), engine.hadoop_conf
            java_class("org.apache.hadoop.fs.Trash").moveToAppropriateTrash(
                path.getFileSystem(conf), path, conf
            )
        engine.files.remove(folder)


def _owns_files(table: Table) -> bool:
    """MetaStoreUtils.isExternalTable goes by the property, in any case, and not by the table's kind."""
    return table.kind is not TableKind.VIEW and table.properties.get("EXTERNAL", "").upper() != "TRUE"


def _owned_folders(table: Table, engine: Engine) -> list[str]:
    """The folders that go when the table is dropped."""
    if not (_owns_files(table) and table.storage.location):
        return []
    names = engine.context.catalog.partition_names(table) if table.partition_columns else []
    return [table.storage.location, *_owned_partition_folders(table, names, engine)]


def _owned_partition_folders(table: Table, names: Sequence[str], engine: Engine) -> list[str]:
    found = engine.context.catalog.partitions(table, names) if names and _owns_files(table) else []
    return [partition.storage.location for partition in found if partition.storage.location]


def _check_dropped(folders: Sequence[str], engine: Engine, *, going: str | None = None) -> None:
    """`going` is a database that is dropped with them."""
    staying = (name for name in engine.context.catalog.database_names() if name != going)
    refuse_if_any_protected(folders, staying, engine)
    if interval := engine.context.settings.get(TRASH_INTERVAL):
        engine.hadoop_conf.set(TRASH_INTERVAL, interval)


def _check_dropped_database(database: Database, cascade: bool, engine: Engine) -> None:
    if database.name == "default":
        raise ExecutionError("Can not drop default database")
    catalog = engine.context.catalog
    folders = [database.location] if database.location else []
    for name in catalog.table_names(database.name) if cascade else ():
        if table := catalog.table(database.name, name):
            settle(table, engine)
            folders += _owned_folders(table, engine)
    _check_dropped(folders, engine, going=database.name)
