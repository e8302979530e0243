"""Queries on Spark. The rows are those that Hive 2.3.9 gives."""

import pytest

from hive2spark import HiveSession
from tests.queries.cases import CASES, TABLES


@pytest.fixture(scope="module")
def tables(spark):
    with HiveSession(spark) as session:
        session.run(f"CREATE DATABASE queries; USE queries; {TABLES}")
        yield session


@pytest.mark.parametrize("name", CASES)
def test_rows(tables, name):
    script, rows = CASES[name]
    assert [line.replace("\t", " ") for line in tables.lines(f"reset; {script}")] == rows.split("; ")
