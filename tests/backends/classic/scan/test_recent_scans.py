"""A scan's frame serves the next statement only while nothing that it was made from has changed."""

import os

import pyarrow as pa
import pytest
from pyarrow import orc

from hive2spark.backends.classic.scan import scans


def land(path, moment, **columns):
    orc.write_table(pa.table(columns), path)
    os.utime(path, (moment, moment))


@pytest.fixture
def reads(hive, tmp_path, monkeypatch):
    """The columns of each frame that is made."""
    made, read_sources = [], scans.read_sources
    monkeypatch.setattr(scans, "read_sources", lambda *it: made.append(it[0].columns) or read_sources(*it))
    land(tmp_path / "one", 1000, b=[1, 2], a=[10, 20])
    hive.run(f"CREATE EXTERNAL TABLE t (a bigint, b bigint) STORED AS ORC LOCATION '{tmp_path}'")
    return made


def test_a_frame_gains_columns_and_then_serves_any_of_them(hive, reads):
    script = (
        "SELECT sum(a) FROM t; SELECT sum(b) FROM t; SELECT sum(x.a * y.b) FROM t x JOIN t y ON x.a < y.a"
    )
    assert hive.lines(script) == ["30", "3", "20"]
    assert reads == [(0,), (0, 1)]


def test_new_and_replaced_files_are_read(hive, reads, tmp_path):
    assert hive.lines("SELECT sum(a) FROM t") == ["30"]
    land(tmp_path / "one", 1001, a=[1, 2], b=[10, 20])
    assert hive.lines("SELECT sum(a) FROM t") == ["3"]
    land(tmp_path / "two", 1000, a=[100], b=[0])
    assert hive.lines("SELECT sum(a) FROM t") == ["103"]
    (tmp_path / "one").unlink()
    assert hive.lines("SELECT sum(a) FROM t") == ["100"]


@pytest.mark.parametrize(
    "change",
    [
        "SET orc.force.positional.evolution=true",
        "ALTER TABLE t SET TBLPROPERTIES ('orc.force.positional.evolution'='true')",
    ],
)
def test_a_change_in_how_the_files_are_read_is_followed(hive, reads, change):
    assert hive.lines(f"SELECT sum(a) FROM t; {change}; SELECT sum(a) FROM t") == ["30", "3"]
