"""The acts that publishing and recovery share. Each is done under the lock, and may be redone."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from py4j.protocol import Py4JJavaError

from hive2spark.runtime.files import Entry, Files, is_within, parent_of
from hive2spark.runtime.writing.journal import (
    JOURNAL_FILE,
    MOVED_FILE,
    WORK_FOLDER,
    Destination,
    Journal,
    Move,
    Target,
)
from hive2spark.runtime.writing.locks import Lease

_NOT_DATA = re.compile(rf"{re.escape(WORK_FOLDER)}.*|\..+\.crc")
"""A checksum goes when its file does."""


class Ledger(Protocol):
    """What makes a table's files known once they are in place: the metastore, or a table's own log."""

    def look_up(self, target: Target) -> Any:
        """The entries that `record` would change, or None if the table doesn't exist."""

    def record(self, target: Target, found: Any) -> None:
        """Doing it twice has the effect of doing it once."""


@dataclass(frozen=True)
class Publisher:
    files: Files
    ledger: Ledger
    trash: Callable[[str], str | None]
    """The location that a file would have in the trash, if the trash is on."""

    def replaced_entries(self, folder: str, destination: Destination) -> list[Entry]:
        """Hive.replaceFiles leaves hidden files. MoveTask clears them from a local directory."""
        if not destination.clears_hidden:
            return self.files.visible_entries(folder)
        return [entry for entry in self.files.entries(folder) if not _NOT_DATA.fullmatch(entry.name)]

    def make_folders(self, journal: Journal) -> None:
        for change in journal.changes():
            if not change.existed:
                self.files.make_folder(change.folder)
            if change.departures:
                self.files.make_folder(parent_of(change.departures[0].destination))

    def move(self, move: Move, leases: Iterable[Lease]) -> None:
        for lease in leases:
            lease.confirm()
        self.files.rename(move.source, move.destination)

    def mark_moved(self, journal: Journal) -> None:
        for root in journal.roots:
            self.files.write(f"{journal.workspace(root)}/{MOVED_FILE}", b"")

    def record(self, looked_up: Iterable[tuple[Target, Any]]) -> None:
        recorded = set()
        for target, found in looked_up:
            table = target.destination.table
            self.ledger.record(target, self.ledger.look_up(target) if table in recorded else found)
            recorded.add(table)

    def undo(self, journal: Journal, made: Sequence[Move], leases: Sequence[Lease]) -> None:
        """Last move first, so that what is left at any moment is a state that recovery knows."""
        for root in journal.roots:
            self.files.remove(f"{journal.workspace(root)}/{MOVED_FILE}")
        for move in reversed(made):
            self.move(Move(move.destination, move.source, move.size, move.modified_ns), leases)
        for target in journal.targets:
            self._remove_new_folders(target)
        self._close(journal, journal.targets)

    def finish(self, journal: Journal, targets: Sequence[Target]) -> None:
        """Let go of what was replaced."""
        for target in targets:
            for entry in target.consumed:
                if self.files.entry(entry.location) == entry:
                    self.files.remove(entry.location)
            if not target.destination.purge:
                for change in target.changes:
                    for move in change.departures:
                        self._send_to_trash(move)
        self._close(journal, targets)

    def _send_to_trash(self, move: Move) -> None:
        place = self.trash(move.source)
        if place is None or not self.files.exists(move.destination):
            return
        with suppress(OSError, Py4JJavaError):  # FileUtils.moveToTrash deletes what the trash won't take.
            if self.files.exists(place):
                place += str(time.time_ns() // 10**6)
            self.files.make_folder(parent_of(place))
            if self.files.can_rename(move.destination, place):
                self.files.rename(move.destination, place)
            else:
                self.files.copy_tree(move.destination, place)

    def _remove_new_folders(self, target: Target) -> None:
        root = target.destination.root
        for change in target.changes:
            folder = change.folder
            while not change.existed and is_within(parent_of(folder), root):
                self.files.remove_if_empty(folder)
                folder = parent_of(folder)

    def _close(self, journal: Journal, targets: Sequence[Target]) -> None:
        for target in targets:
            for change in target.changes:
                if not is_within(change.folder, target.destination.root):
                    self.files.remove(outlying_workspace(change.folder, journal.id))
        workspaces = dict.fromkeys(journal.workspace(target.destination.root) for target in targets)
        for workspace in workspaces:
            self.files.remove(f"{workspace}/{JOURNAL_FILE}")
        for workspace in workspaces:
            self.files.remove(workspace)


def outlying_workspace(folder: str, statement: str) -> str:
    """The workspace of a partition that is on another file system than its table."""
    return f"{folder}/{WORK_FOLDER}-{statement}"
