"""Decimals too wide for a common type, or for decimal(38,18), which is all that Spark 3.5 hands to Java."""

import operator
from decimal import Decimal
from itertools import product

import pytest

from hive2spark import HiveError

WIDE = "CAST(concat('-1234567890123456789012345678901234', id, '5.55') AS decimal(38,2))"


def test_a_wide_type_with_a_small_value_is_exact(hive):
    wide, narrow = (f"CAST(concat(id, '2.5') AS decimal({digits},2))" for digits in (38, 5))
    query = f"SELECT hash({wide}, array({wide})) = hash({narrow}, array({narrow})), abs({WIDE})"
    assert hive.lines(f"{query} FROM (SELECT 0 AS id) t") == ["true\t123456789012345678901234567890123405.55"]


def test_a_wide_value_is_exact_or_refused(hive, spark):
    query = f"SELECT hash({WIDE}) FROM (SELECT 0 AS id) t"
    if spark.version.startswith("3."):
        with pytest.raises(HiveError, match="20 digits"):
            hive.lines(query)
    else:
        assert hive.lines(query) == ["881091482"]


def edges(precision, scale):
    """The type's extremes, and its values at and beside 0 and 1."""
    one = 10**scale
    steps = {0, 1, one - 1, one, one + 1, 10**precision - 1}
    return [
        Decimal(f"{sign * it}E-{scale}") for it in sorted(steps) if it < 10**precision for sign in (1, -1)
    ]


@pytest.mark.parametrize(
    ("coarse", "fine"), [((36, 2), (38, 6)), ((38, 0), (38, 38)), ((38, 0), (3, 1)), ((38, 37), (38, 38))]
)
def test_decimals_with_no_common_type_are_compared_exactly(hive, coarse, fine):
    tests = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
    values = [[*edges(*type_), None] for type_ in (coarse, fine)]
    texts = [", ".join("NULL" if it is None else f"'{it:f}'" for it in side) for side in values]
    sides = [
        f"(SELECT i, CAST(s AS decimal{type_}) AS n FROM (SELECT posexplode(array({text})) AS (i, s)) t)"
        for type_, text in zip((coarse, fine), texts, strict=True)
    ]
    columns = ", ".join(f"a.n {symbol} b.n, b.n {symbol} a.n" for symbol in tests)
    lines = hive.lines(f"SELECT a.i, b.i, {columns} FROM {sides[0]} a CROSS JOIN {sides[1]} b")

    def answers(a, b):
        for test, pair in product(tests.values(), [(a, b), (b, a)]):
            yield "NULL" if None in pair else str(test(*pair)).lower()

    expected = [
        "\t".join([str(i), str(j), *answers(a, b)]) for (i, a), (j, b) in product(*map(enumerate, values))
    ]
    assert sorted(lines) == sorted(expected)
