"""Where Hadoop's trash would keep a file."""

from __future__ import annotations

from typing import Any

from hive2spark.paths import split_location
from hive2spark.runtime.files import is_local, parent_of
from hive2spark.settings.store import Settings

_INTERVAL = "fs.trash.interval"


class Trash:
    """Replaced files come from a workspace, so Hadoop's own Trash would file them under that name."""

    def __init__(self, jvm: Any, hadoop_conf: Any, settings: Settings) -> None:
        self._jvm, self._conf, self._settings = jvm, hadoop_conf, settings
        self._is_on: dict[tuple[str, str], bool] = {}
        self._roots: dict[str, str] = {}

    def place(self, location: str) -> str | None:
        scheme, authority, path = split_location(location)
        if (scheme, authority) not in self._is_on:
            self._is_on[scheme, authority] = self._interval(location) > 0
        if not self._is_on[scheme, authority]:
            return None
        folder = parent_of(location)
        if folder not in self._roots:  # Each encryption zone has its own.
            hadoop_path = self._jvm.org.apache.hadoop.fs.Path(folder)
            self._roots[folder] = hadoop_path.getFileSystem(self._conf).getTrashRoot(hadoop_path).toString()
        return f"{self._roots[folder]}/Current{path}"

    def _interval(self, location: str) -> float:
        """The server's setting comes before the client's."""
        if not is_local(location):
            path = self._jvm.org.apache.hadoop.fs.Path(location)
            if interval := path.getFileSystem(self._conf).getServerDefaults(path).getTrashInterval():
                return float(interval)
        try:
            return float(self._settings.get(_INTERVAL) or self._conf.get(_INTERVAL, "0"))
        except ValueError:
            return 1  # A mistyped interval still says that the trash is wanted.
