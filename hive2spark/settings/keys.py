"""What each SET key does."""

from __future__ import annotations

from hive2spark.settings.store import Settings


def default_value(key: str) -> str | None:
    return None


def defaults() -> dict[str, str]:
    return {}


def check_change(key: str, value: str, settings: Settings) -> None:
    pass


def check_start(settings: Settings) -> None:
    pass


AUTHORIZATION_KEYS = ("hive.security.authorization.enabled",)
METASTORE_KEYS = ("hive.metastore.uris", "javax.jdo.option.ConnectionURL")


def spark_settings(settings: Settings) -> dict[str, str]:
    return {key: value for key, value in settings.explicit().items() if key.startswith("spark.sql.")}
