"""Decimals that don't fit decimal(38,18), which is all that Spark 3.5 hands to a Java function."""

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
