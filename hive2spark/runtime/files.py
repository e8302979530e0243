"""Files and folders by location, on a local disk or on any Hadoop file system."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from hive2spark.paths import split_location


@dataclass(frozen=True)
class Entry:
    location: str
    is_folder: bool
    size: int
    modified_ns: int

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def hidden(self) -> bool:
        return self.name.startswith(("_", "."))


class Files:
    """Local paths are served by Python: Hadoop's local file system costs a JVM call for each fact."""

    def __init__(self, jvm: Any, hadoop_conf: Any) -> None:
        self._path = jvm.org.apache.hadoop.fs.Path
        self._conf = hadoop_conf

    def entries(self, folder: str) -> list[Entry]:
        """What a folder holds, by name. Nothing if it is missing; itself if it is a file."""
        scheme, _, path = split_location(folder)
        found = self._local_entries(path) if scheme == "file" else self._hadoop_entries(folder)
        return sorted(found, key=lambda entry: entry.location)

    def data_files(self, folder: str) -> list[Entry]:
        """The files that hold rows, those of sub-folders too."""
        visible = (entry for entry in self.entries(folder) if not entry.hidden)
        return [
            file for entry in visible for file in (self.data_files(entry.location) if entry.is_folder else [entry])
        ]

    def _local_entries(self, path: str) -> list[Entry]:
        if not os.path.isdir(path):
            return [_local_entry(path)] if os.path.exists(path) else []
        return [_local_entry(os.path.join(path, name)) for name in os.listdir(path)]

    def _hadoop_entries(self, folder: str) -> list[Entry]:
        path = self._path(folder)
        system = path.getFileSystem(self._conf)
        return [
            Entry(it.getPath().toString(), it.isDirectory(), it.getLen(), it.getModificationTime() * 10**6)
            for it in (system.listStatus(path) if system.exists(path) else ())
        ]


def _local_entry(path: str) -> Entry:
    status = os.stat(path)
    return Entry(f"file:{path}", os.path.isdir(path), status.st_size, status.st_mtime_ns)
