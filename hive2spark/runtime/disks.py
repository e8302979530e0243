"""The few operations that we need of a file system, for a local disk and for any of Hadoop's."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from py4j.protocol import Py4JJavaError

from hive2spark.paths import join_location, split_location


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


class Disk(Protocol):
    def entry(self, location: str) -> Entry | None: ...
    def is_own(self, location: str) -> bool: ...
    def entries(self, folder: str) -> list[Entry]: ...
    def chunks(self, location: str, size: int) -> Generator[bytes, None, None]: ...
    def write(self, location: str, content: bytes) -> None: ...
    def join(self, sources: Sequence[str], destination: str) -> None: ...
    def make_folder(self, location: str, *, private: bool) -> None: ...
    def rename(self, source: str, destination: str) -> None: ...
    def remove(self, location: str) -> None: ...
    def remove_if_empty(self, folder: str) -> None: ...
    def real(self, location: str) -> str: ...
    def volume(self, location: str) -> object:
        """Equal for two locations if a file can be renamed from one to the other."""


def local_path(location: str) -> str:
    return split_location(location)[2]


class LocalDisk:
    """Served by Python: Hadoop's local file system costs a JVM call for each fact."""

    def entry(self, location: str) -> Entry | None:
        path = local_path(location)
        for status_of in (os.stat, os.lstat):  # A broken link is an entry too.
            with suppress(FileNotFoundError, NotADirectoryError):
                status = status_of(path)
                return Entry(f"file:{path}", stat.S_ISDIR(status.st_mode), status.st_size, status.st_mtime_ns)
        return None

    def is_own(self, location: str) -> bool:
        return os.stat(local_path(location)).st_uid == os.geteuid()

    def entries(self, folder: str) -> list[Entry]:
        path = local_path(folder)
        try:
            paths = [os.path.join(path, name) for name in os.listdir(path)]
        except (FileNotFoundError, NotADirectoryError):
            paths = [path]
        return [entry for path in paths if (entry := self.entry(f"file:{path}"))]

    def chunks(self, location: str, size: int) -> Generator[bytes, None, None]:
        with open(local_path(location), "rb") as file:
            yield from iter(lambda: file.read(size), b"")

    def write(self, location: str, content: bytes) -> None:
        with open(local_path(location), "wb") as file:
            file.write(content)

    def join(self, sources: Sequence[str], destination: str) -> None:
        with open(local_path(destination), "xb") as output:
            for source in sources:
                with open(local_path(source), "rb") as file:
                    shutil.copyfileobj(file, output, 1 << 20)

    def make_folder(self, location: str, *, private: bool) -> None:
        os.makedirs(local_path(location), 0o700 if private else 0o777, exist_ok=True)

    def rename(self, source: str, destination: str) -> None:
        old, new = local_path(source), local_path(destination)
        if os.path.lexists(new):
            raise FileExistsError(f"{destination} already exists")
        _drop_checksum(new)
        os.rename(old, new)
        _drop_checksum(old)

    def remove(self, location: str) -> None:
        path = local_path(location)
        with suppress(FileNotFoundError):
            shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else os.unlink(path)
            _drop_checksum(path)

    def remove_if_empty(self, folder: str) -> None:
        with suppress(OSError):
            os.rmdir(local_path(folder))

    def real(self, location: str) -> str:
        return f"file:{os.path.realpath(local_path(location))}"

    def volume(self, location: str) -> object:
        path = local_path(location)
        while not os.path.exists(path):
            path = os.path.dirname(path)
        return os.stat(path).st_dev


def _drop_checksum(path: str) -> None:
    """Hadoop keeps a checksum beside a local file, and refuses to read another file that takes its name."""
    folder, name = os.path.split(path)
    checksum = os.path.join(folder, f".{name}.crc")
    if os.path.isfile(checksum):
        os.unlink(checksum)


class HadoopDisk:
    def __init__(self, jvm: Any, conf: Any, location: str) -> None:
        self._hadoop = jvm.org.apache.hadoop
        self._path = self._hadoop.fs.Path
        self._io = jvm.org.apache.commons.io.IOUtils
        self._conf = conf
        self._system = self._path(location).getFileSystem(conf)

    def entry(self, location: str) -> Entry | None:
        path = self._path(location)
        return _entry(location, self._system.getFileStatus(path)) if self._system.exists(path) else None

    def is_own(self, location: str) -> bool:
        user = self._hadoop.security.UserGroupInformation.getCurrentUser().getShortUserName()
        return bool(self._system.getFileStatus(self._path(location)).getOwner() == user)

    def entries(self, folder: str) -> list[Entry]:
        """Locations start as the folder's does, however the file system spells its own address."""
        found = self.entry(folder)
        if found is None or not found.is_folder:
            return [found] if found else []
        statuses = self._system.listStatus(self._path(folder))
        return [_entry(f"{folder.rstrip('/')}/{it.getPath().getName()}", it) for it in statuses]

    def chunks(self, location: str, size: int) -> Generator[bytes, None, None]:
        path = self._path(location)
        length = self._system.getFileStatus(path).getLen()
        with closing(self._system.open(path)) as stream:
            for start in range(0, length, size):
                yield bytes(self._io.toByteArray(stream, min(size, length - start)))

    def write(self, location: str, content: bytes) -> None:
        with closing(self._system.create(self._path(location), True)) as stream:
            stream.write(content)

    def join(self, sources: Sequence[str], destination: str) -> None:
        with closing(self._system.create(self._path(destination), False)) as output:
            for source in map(self._path, sources):
                with closing(source.getFileSystem(self._conf).open(source)) as stream:
                    self._io.copyLarge(stream, output)

    def make_folder(self, location: str, *, private: bool) -> None:
        permission = [self._hadoop.fs.permission.FsPermission("700")] if private else []
        if not self._system.mkdirs(self._path(location), *permission):
            raise OSError(f"{location} can't be made")

    def rename(self, source: str, destination: str) -> None:
        new = self._path(destination)
        if self._system.exists(new):
            raise FileExistsError(f"{destination} already exists")
        if not self._system.rename(self._path(source), new):
            raise OSError(f"{source} can't be renamed to {destination}")

    def remove(self, location: str) -> None:
        path = self._path(location)
        if not self._system.delete(path, True) and self._system.exists(path):
            raise OSError(f"{location} can't be removed")

    def remove_if_empty(self, folder: str) -> None:
        with suppress(Py4JJavaError):
            self._system.delete(self._path(folder), False)

    def real(self, location: str) -> str:
        """One file system may go by several names: with or without its port, or by a mount point."""
        path = self._path(location)
        if self._system.exists(path):
            path = self._system.resolvePath(path)
        scheme, authority, rest = split_location(path.toString())
        service = path.getFileSystem(self._conf).getCanonicalServiceName()
        return join_location(scheme, service or authority, rest)

    def volume(self, location: str) -> object:
        return split_location(location)[:2]


def _entry(location: str, status: Any) -> Entry:
    return Entry(location, status.isDirectory(), status.getLen(), status.getModificationTime() * 10**6)
