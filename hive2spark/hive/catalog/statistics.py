"""The properties in which Hive keeps times and statistics, as StatsSetupConst names them."""

import json
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

DDL_TIME = "transient_lastDdlTime"
ACCURATE = "COLUMN_STATS_ACCURATE"
"""While it is set, Hive answers `count(*)` from `numRows`."""
BASIC_ACCURATE = '{"BASIC_STATS":"true"}'
COUNTS = ("numFiles", "numRows", "totalSize", "rawDataSize")
OF_NO_DATA = {**dict.fromkeys(COUNTS, "0"), ACCURATE: BASIC_ACCURATE}


def without_counts(properties: Mapping[str, str]) -> dict[str, str]:
    """The properties of an entry whose files are no longer those that were counted."""
    return {
        key: value
        for key, value in properties.items()
        if key not in (ACCURATE, *COUNTS) and not key.startswith("spark.sql.statistics.")
    }


def accurate_rows(properties: Mapping[str, str]) -> int | None:
    """The number of rows, if the entry says that it is up to date. Hive 1 says so with a bare `true`."""
    is_accurate = properties.get(ACCURATE) == "true" or _accuracy(properties).get("BASIC_STATS") == "true"
    rows = properties.get("numRows", "")
    return int(rows) if is_accurate and rows.isascii() and rows.isdecimal() else None


def analyzed_columns(properties: Mapping[str, str]) -> Collection[str]:
    columns = _accuracy(properties).get("COLUMN_STATS")
    return columns if isinstance(columns, dict) else ()


def _accuracy(properties: Mapping[str, str]) -> Mapping[str, object]:
    with suppress(ValueError):
        if isinstance(found := json.loads(properties.get(ACCURATE, "")), dict):
            return found
    return {}


def modified(properties: Mapping[str, str], user: str) -> dict[str, str]:
    """The properties of an entry that ALTER TABLE changes now."""
    return {**properties, "last_modified_by": user, "last_modified_time": str(int(time.time()))}
