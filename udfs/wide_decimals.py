"""Arithmetic near the limit of 38 digits, where Spark and Hive part ways."""

from decimal import Decimal

from hive2spark.compiler.emit.forms import Sql
from hive2spark.compiler.ir.expressions import Expression
from hive2spark.compiler.ir.text import serde_text
from hive2spark.hive.types.model import BOOLEAN, STRING, DecimalType
from hive2spark.hive.types.parsing import MAX_PRECISION
from hive2spark.hive.types.reading import EXACT

_SPARK_NEGATION_DIGITS = 34  # Scala's BigDecimal rounds to DECIMAL128 even when it only changes the sign.
_WORD = 8
_MOST_WORDS = 6


def negation_template(type_: DecimalType) -> str:
    if type_.precision <= _SPARK_NEGATION_DIGITS:
        return "(- {0})"
    by_text = f"CAST(replace(concat('-', CAST({{0}} AS STRING)), '--', '') AS {type_.spark})"
    limit = f"1E{_SPARK_NEGATION_DIGITS - type_.scale - 1}D"
    return f"IF(abs(CAST({{0}} AS DOUBLE)) < {limit}, - {{0}}, {by_text})"


def product_fits(left: Decimal, right: Decimal) -> bool:
    """Whether Hive can multiply these. It gives NULL rather than round (FastHiveDecimalImpl.doMultiply)."""
    lengths = [len(EXACT.normalize(factor).as_tuple().digits) for factor in (left, right)]
    _, digits, exponent = EXACT.normalize(EXACT.multiply(left, right)).as_tuple()
    words = sum(-(-length // _WORD) for length in lengths)
    return words <= _MOST_WORDS and max(len(digits), -int(exponent)) <= MAX_PRECISION


def guarded_product(type_: DecimalType, left: Expression, right: Expression) -> Expression:
    """`product_fits` in SQL, for a type that has had to give up scale. To be used in a composite."""
    assert isinstance(left.type, DecimalType) and isinstance(right.type, DecimalType)
    scale = left.type.scale + right.type.scale
    product = f"CAST({{0}} * {{1}} AS {type_.spark})"
    room = f"CAST('1E{MAX_PRECISION - scale - 1}' AS {type_.spark})"
    surely = (
        f"{product} < {room} AND {product} > - {room}" if scale <= MAX_PRECISION else "{0} = 0 OR {1} = 0"
    )
    # After an OR, Spark would work out the second test's common parts for every row.
    sql = f"CASE WHEN {surely} THEN {product} WHEN {{2}} THEN {product} END"
    return Sql(type_, sql, (left, right, _fits(left, right, scale)))


def _fits(left: Expression, right: Expression, scale: int) -> Expression:
    """Whether the product fits. The factors' first digits give its length, and their last its zeros."""
    both = [f"trim(BOTH '0' FROM {digits})" for digits in ("{0}", "{1}")]
    heads, tails = (
        " * ".join(f"CAST({end}({digits}, 18) AS DECIMAL(18, 0))" for digits in both)
        for end in ("left", "right")
    )
    length = f"length(CAST({heads} AS STRING)) + " + " + ".join(f"length(substr({one}, 19))" for one in both)
    zeros = " + ".join(
        f"length({digits}) - length(trim(TRAILING '0' FROM {digits}))" for digits in ("{0}", "{1}")
    )
    excess = f"greatest({length}, {scale} - ({zeros})) - {MAX_PRECISION}"
    words = " + ".join(f"ceil(length({digits}) / {_WORD})" for digits in both)
    sql = f"({words} <= {_MOST_WORDS} AND endswith(CAST({tails} AS STRING), repeat('0', {excess})))"
    return Sql(BOOLEAN, sql, (_digits(left), _digits(right)))


def _digits(number: Expression) -> Expression:
    return Sql(STRING, "translate({0}, '-.', '')", (serde_text(number),))
