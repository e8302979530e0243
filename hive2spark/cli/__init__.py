"""The `hive2spark` command."""
