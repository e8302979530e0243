"""Scalar functions give the values and types that real Hive 2.3.9 gave. See samples.py."""

import pytest

from hive2spark import HiveSession
from tests.udfs.samples import ANSWERS, by_expression, create_samples, read_cases, select

FILES = sorted(ANSWERS.glob("*.jsonl"))


@pytest.fixture(scope="module")
def samples(spark, tmp_path_factory):
    with HiveSession(spark) as session:
        folder = tmp_path_factory.mktemp("samples")
        session.run(f"CREATE DATABASE scalar_answers; USE scalar_answers; {create_samples(folder)}")
        yield session


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_values_are_hives(samples, file):
    expressions, _, values = zip(*read_cases(file), strict=True)
    found = by_expression(samples.lines(select(expressions)))
    assert dict(zip(expressions, found, strict=True)) == dict(zip(expressions, values, strict=True))
