"""The engine imports this package's modules but not its sub-packages', so these register through here."""

from hive2spark.runtime.transactional import compaction, monitoring, row_changes

__all__ = ["compaction", "monitoring", "row_changes"]
