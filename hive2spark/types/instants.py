"""Where java.util's calendar, which Hive uses, and java.time, which Spark uses, name different instants.

The functions that take Spark SQL add no braces of their own, so they serve for forms too.
"""

from __future__ import annotations

from hive2spark.quoting import quote_text

NANOSECONDS_REFUSAL = "has digits past the microsecond, which Spark can't hold"
CALENDAR_REFUSAL = "is outside the years 1 to 9999, or on a day that Hive's and Spark's calendars don't share"

_WALL_GREGORIAN_REFORM = -12_219_292_800_000_000
# java.util.TimeZone has no history before 1900, and uses today's standard offset there.
_STANDARD_OFFSET = (
    "(2051222400000000L - greatest(unix_micros(TIMESTAMP '2035-01-01'),"
    " unix_micros(TIMESTAMP '2035-07-01') - 15638400000000L))"
)


def refusal(problem: str) -> str:
    """A form that stops the job, and names the value `{0}`."""
    return f"raise_error(concat('The time ', {{0}}, {quote_text(' ' + problem)}))"


def at_later_offset(timestamp: str) -> str:
    """When the clocks go back, Hive reads the repeated hour as its second occurrence, and Spark as its first.

    Spark keeps the offset when it adds whole days, so a trip to a later day and back picks up the later one.
    One of two such trips may cross a skipped hour, which only makes it later.
    """
    trips = (f"{timestamp} + INTERVAL {days} DAY - INTERVAL {days} DAY" for days in (1, 2))
    return f"least({', '.join(trips)})"


def epoch_micros(timestamp: str) -> str:
    """The microseconds since 1970 that Hive has for the timestamp's wall-clock time."""
    wall = f"unix_micros(from_utc_timestamp({timestamp}, current_timezone()))"
    year = f"year(add_months({timestamp}, -2))"
    julian_days = f"IF({timestamp} < TIMESTAMP '1582-10-15', {year} DIV 100 - {year} DIV 400 - 2, 0)"
    early = f"{wall} - {_STANDARD_OFFSET} + {julian_days} * 86400000000L"
    return f"IF({timestamp} < TIMESTAMP '1900-01-01', {early}, unix_micros({timestamp}))"


def from_epoch_micros(micros: str) -> str:
    """The inverse of `epoch_micros`."""
    wall = f"({micros} + {_STANDARD_OFFSET})"
    # Julian years, which start in March here, from the days since 1 March of the year 0.
    year = f"floor((floor({wall} / 86400000000D) + 719470.75D) / 365.25D)"
    julian_days = f"IF({wall} < {_WALL_GREGORIAN_REFORM}L, floor({year} / 100) - floor({year} / 400) - 2, 0)"
    return (
        f"IF({micros} < -2208988800000000L,"
        f" to_utc_timestamp(timestamp_micros({wall} - {julian_days} * 86400000000L), current_timezone()),"
        f" timestamp_micros({micros}))"
    )
