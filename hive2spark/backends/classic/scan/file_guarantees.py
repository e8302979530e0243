"""What is known of a folder's rows because we wrote them, for as long as nobody changes the files.

A seal is `<version>:<facts>:<digest of the format>:<digest of the files>`. The metastore keeps it among the
parameters of the storage descriptor, which Hive and Spark don't use. Whoever adds, removes or rewrites a
file, or alters how it is read, breaks the seal without knowing of it, and the folder is then read in full.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Flag

from hive2spark.hive.catalog.model import Storage, Table
from hive2spark.hive.listing import Entry

VERSION = "1"

_AFFECTS_READING = re.compile(r"bucketing_version|delim|^(serialization|skip|textinputformat|timestamp)\.")


class Facts(Flag):
    NONE = 0
    BUCKETED = 1
    """Each row is in a file whose name starts with the number of its bucket."""
    MICROSECONDS = 2
    """No timestamp has digits past the microsecond."""


def claim_of(facts: Facts, table: Table) -> str:
    """A seal but for its files, which have no names until they are published."""
    return f"{VERSION}:{facts.value}:{_format_digest(table, table.storage, {})}" if facts else ""


def sealed(claim: str, added: Sequence[Entry], kept: Sequence[Entry], old_seal: str) -> str:
    """The seal of a folder after a write. Files that were there before must have had the same claim."""
    if not (claim and added) or (kept and old_seal != f"{claim}:{_files_digest(kept)}"):
        return ""
    return f"{claim}:{_files_digest([*added, *kept])}"


def proven(table: Table, storage: Storage, properties: Mapping[str, str], files: Sequence[Entry]) -> Facts:
    """`storage`, `properties` and `files` are those of the table, or of one of its partitions."""
    match storage.seal.split(":"):
        case [version, ("1" | "2" | "3") as facts, of_format, of_files] if version == VERSION:
            if (of_format, of_files) == (_format_digest(table, storage, properties), _files_digest(files)):
                return Facts(int(facts))
    return Facts.NONE


def bucket_of(file_name: str) -> int:
    """Of a file in a folder that is sealed as `BUCKETED`."""
    return int(file_name.partition("_")[0])


def reading_properties(properties: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in properties.items() if _AFFECTS_READING.search(key)}


def _format_digest(table: Table, storage: Storage, properties: Mapping[str, str]) -> str:
    layers = (table.storage.serde_properties, table.properties, storage.serde_properties, properties)
    merged = reading_properties({key: value for layer in layers for key, value in layer.items()})
    return _digest([_outline(table.storage), _outline(storage), sorted(merged.items())])


def _outline(storage: Storage) -> object:
    columns = [(column.name, str(column.type)) for column in storage.columns]
    keys = [name.lower() for name in storage.bucket_columns]
    return columns, storage.serde, storage.input_format, keys, max(storage.bucket_count, 0)


def _files_digest(files: Iterable[Entry]) -> str:
    return _digest(sorted((file.name, file.size, file.modified_ns) for file in files))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
