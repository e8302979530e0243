"""Reading the string `{0}` as Hive does. Spark's own casts accept both more and less."""

from hive2spark.compiler.emit.byte_tests import DIGITS, has_between, starts_between
from hive2spark.compiler.emit.forms import Dialect, Sql, quoted, slots
from hive2spark.compiler.emit.instants import at_later_offset, refusal
from hive2spark.compiler.emit.time_patterns import ISO_DATE, ISO_TIME, day_in, iso_instant
from hive2spark.compiler.ir.expressions import Expression
from hive2spark.compiler.ir.facts import is_at_hand
from hive2spark.hive.types import model, reading
from hive2spark.hive.types.reading import CALENDAR_REFUSAL, NANOSECONDS_REFUSAL

# What Spark's cast reads as Hive does, or not at all. The rest takes the slow way.
_PLAIN_DATE_TIME = r"(?:1[6-9]|[2-9]\d)\d\d-\d\d-\d\d(?: (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6}0*)?)?"
_NANOSECONDS = r"[^.]*\.\d{6}0{0,2}[1-9]"
_SPARKS_OWN_SPELLINGS = r"(?!NaN|Infinity)(?i:nan|inf)"
_FIELDS = r"(?s)^\D*(\d+)-(.+?)-(\+?\d+)[\x00-\x20]+(.+?):(.+?):(.\d*)\.?(\d{0,6}).*"
_AS_INTERVAL = "-13 months -1 days $1 years $2 months $3 days $4 hours $5 minutes $6 seconds 0.$7 seconds"
# Spark's casts trim control characters too. Text that starts and ends like this has none.
_IS_TRIMMED = f"{starts_between('+', ':')} AND {has_between(-1, *DIGITS)}"
_HAS_NO_EXPONENT = "NOT contains({0}, 'e') AND NOT contains({0}, 'E') AND length({0}) = octet_length({0})"
_STARTS_WITH_DIGIT = f"{starts_between('0', ':')} OR {starts_between('-0', '-:')}"


def from_text(text: Expression, target: model.HiveType, dialect: Dialect) -> Sql:
    if model.is_numeric(target):
        quick, exact = _number_tests(target)
        test = f"{quick} OR {exact}" if is_at_hand(text) else exact
        return Sql(target, f"CAST(CASE WHEN {test} THEN {{0}} END AS {target.spark})", (text,))
    sql, quicker = _TEMPLATES[target], []
    if target == model.TIMESTAMP:
        sql, quicker = at_later_offset(sql), [iso_instant(text, dialect, or_date=True)]
    elif target == model.DATE and is_at_hand(text):
        quicker = [day_in(text, pattern) for pattern in (ISO_DATE, ISO_TIME)]
    if quicker:
        sql = f"coalesce({', '.join(slots(len(quicker), 1))}, {sql})"
    return Sql(target, sql, (text, *quicker))


def _number_tests(target: model.HiveType) -> tuple[str, str]:
    """Two tests that Spark's cast gives Hive's value. The quick one passes only the usual text."""
    if target in model.INTEGRALS:
        return _IS_TRIMMED, _matches(reading.INTEGER)
    if isinstance(target, model.DecimalType):
        return f"{_IS_TRIMMED} AND {_HAS_NO_EXPONENT}", _matches(reading.DECIMAL)
    return _STARTS_WITH_DIGIT, f"{{0}} NOT RLIKE {quoted(_SPARKS_OWN_SPELLINGS)}"


def whole_number(target: model.HiveType, pattern: str) -> str:
    return f"CAST({_when(pattern, '{0}')} AS {target.spark})"


def micros_of_seconds() -> str:
    """For a decimal `{0}`. Hive keeps nine digits of its fraction."""
    nanos = "CAST({0} % 1 * 1000000000BD AS BIGINT)"
    micros = f"try_cast({{0}} AS BIGINT) * 1000000L + {nanos} DIV 1000"
    return f"IF({nanos} % 1000 <> 0, {refusal(NANOSECONDS_REFUSAL)}, {micros})"


def _when(pattern: str, sql: str) -> str:
    return f"CASE WHEN {_matches(pattern)} THEN {sql} END"


def _matches(pattern: str) -> str:
    return "{0} RLIKE " + quoted(rf"^{pattern}\z")


def _group(pattern: str, number: int) -> str:
    return f"regexp_extract({{0}}, {quoted(pattern)}, {number})"


def _unless(pattern: str, problem: str, sql: str) -> str:
    return f"IF({{0}} RLIKE {quoted('^' + pattern)}, {refusal(problem)}, {sql})"


def _date_time(target: model.HiveType) -> str:
    """Adding the fields to the calendar's first day carries whatever is over, as Hive does."""
    fields = f"regexp_replace(concat({{0}}, ' 0:0:0'), {quoted(_FIELDS)}, {quoted(_AS_INTERVAL)})"
    lenient = f"CAST(TIMESTAMP_NTZ '0001-01-01' + CAST({fields} AS INTERVAL) AS {target.spark})"
    if target == model.TIMESTAMP:
        lenient = _unless(_NANOSECONDS, NANOSECONDS_REFUSAL, lenient)
    lenient = _unless(reading.UNSHARED_DAY, CALENDAR_REFUSAL, lenient)
    plain = _when(_PLAIN_DATE_TIME, f"CAST({{0}} AS {target.spark})")
    return f"coalesce({plain}, {_when(reading.DATE_TIME, lenient)})"


def _signed(pattern: str, interval: str) -> str:
    return _when(pattern, f"{interval} * IF({_group(pattern, 1)} = '-', -1, 1)")


def _year_month() -> str:
    years, months = (f"CAST({_group(reading.YEAR_MONTH, number)} AS INT)" for number in (2, 3))
    return _signed(reading.YEAR_MONTH, f"make_ym_interval({years}, {months})")


def _day_time() -> str:
    whole = ", ".join(f"CAST({_group(reading.DAY_TIME, number)} AS INT)" for number in (2, 3, 4))
    seconds = f"CAST({_group(reading.DAY_TIME, 5)} AS DECIMAL(18, 6))"
    return _signed(
        reading.DAY_TIME, _unless(_NANOSECONDS, NANOSECONDS_REFUSAL, f"make_dt_interval({whole}, {seconds})")
    )


_TEMPLATES: dict[model.HiveType, str] = {
    model.BOOLEAN: "({0} <> '')",
    model.BINARY: "CAST({0} AS BINARY)",
    model.DATE: _date_time(model.DATE),
    model.TIMESTAMP: _date_time(model.TIMESTAMP),
    model.INTERVAL_YEAR_MONTH: _year_month(),
    model.INTERVAL_DAY_TIME: _day_time(),
}
