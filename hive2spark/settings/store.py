"""The values of SET keys."""

from __future__ import annotations

from collections.abc import Mapping

from hive2spark.errors import SemanticError


class Settings:
    """What the script has set, over what the session started with."""

    def __init__(self, initial: Mapping[str, str] | None = None) -> None:
        self._initial = dict(initial or {})
        self._values = dict(self._initial)

    def get(self, key: str, default: str | None = None) -> str | None:
        return self._values.get(key, default)

    def text(self, key: str, default: str = "") -> str:
        return self._values.get(key, default)

    def flag(self, key: str, default: bool = False) -> bool:
        return {"true": True, "false": False}.get(self.text(key).strip().lower(), default)

    def integer(self, key: str, default: int = 0) -> int:
        try:
            return int(self.text(key, str(default)))
        except ValueError:
            raise SemanticError(f"{key} must be a whole number, not '{self.text(key)}'") from None

    def set(self, key: str, value: str) -> None:
        self._values[key] = value

    def reset(self) -> None:
        self._values = dict(self._initial)

    def explicit(self) -> Mapping[str, str]:
        """The keys that the user has given a value."""
        return self._values
