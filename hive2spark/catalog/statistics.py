"""The properties in which Hive keeps times and statistics, as StatsSetupConst names them."""

from collections.abc import Mapping

DDL_TIME = "transient_lastDdlTime"
ACCURATE = "COLUMN_STATS_ACCURATE"
"""While it is set, Hive answers `count(*)` from `numRows`."""
BASIC_ACCURATE = '{"BASIC_STATS":"true"}'
COUNTS = ("numFiles", "numRows", "totalSize", "rawDataSize")
OF_NO_DATA = {**dict.fromkeys(COUNTS, "0"), ACCURATE: BASIC_ACCURATE}


def without_accuracy(properties: Mapping[str, str]) -> dict[str, str]:
    """The properties of an entry whose files are no longer those that were counted."""
    return {
        key: value
        for key, value in properties.items()
        if key != ACCURATE and not key.startswith("spark.sql.statistics.")
    }
