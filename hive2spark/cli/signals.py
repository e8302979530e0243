"""Ctrl-C and SIGTERM."""

from __future__ import annotations

import signal
from typing import Any

from hive2spark.errors import HiveError
from hive2spark.interpreter import Interpreter


class Signals:
    """The first signal cancels the statement, leaving its target whole. A second ends the process."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._before: dict[int, Any] = {}
        self.received: int | None = None

    def __enter__(self) -> Signals:
        self._before = {
            number: signal.signal(number, self._handle)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
            if signal.getsignal(number) != signal.SIG_IGN  # As under nohup.
        }
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def exit_code(self, failure: HiveError | None) -> int:
        if self.received:
            return 128 + self.received
        return failure.exit_code if failure else 0

    def _handle(self, number: int, frame: object) -> None:
        if self.received or not self._interpreter.is_running or not self._interpreter.state.started:
            raise SystemExit(128 + number)
        self.received = number
        self._interpreter.cancel()
