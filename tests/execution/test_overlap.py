"""Inserts that run side by side leave what they would have left one after another."""

import os
from pathlib import Path
from threading import Event

import pytest

from hive2spark.errors import HiveError
from hive2spark.hive.paths import split_location


@pytest.fixture
def hive(hive):
    hive.run("""SET fs.trash.interval=0; CREATE TABLE source (n int); INSERT INTO source VALUES (1), (2), (3);
        CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE TABLE p (n int) PARTITIONED BY (k int)""")
    return hive


@pytest.fixture
def went_ahead(hive, monkeypatch):
    """The targets that were staged before their turn. Each statement waits until its followers have been."""
    backend, targets, staged = hive.backend, [], Event()
    execute, execute_ahead = backend.execute, backend.execute_ahead

    def ahead(write, context, await_turn):
        def noted():
            targets.append(str(write.outputs[0].target).partition(".")[2])
            staged.set()
            await_turn()

        try:
            execute_ahead(write, context, noted)
        finally:
            staged.set()

    def slowly(step, context):
        staged.wait(5 if type(step).__name__ == "Write" and not targets else 0)
        return execute(step, context)

    monkeypatch.setattr(backend, "execute_ahead", ahead)
    monkeypatch.setattr(backend, "execute", slowly)
    return targets


def folder_of(hive, table):
    return Path(split_location(hive.context.catalog.table(hive.context.database, table).storage.location)[2])


def test_independent_inserts_go_ahead_and_are_published_in_order(hive, went_ahead):
    results = hive.run("""INSERT INTO a SELECT n FROM source; INSERT INTO a SELECT 10 * n FROM source;
        CREATE TABLE c AS SELECT max(n) FROM source; INSERT OVERWRITE TABLE p PARTITION (k=1) SELECT 7;
        INSERT OVERWRITE TABLE p PARTITION (k=1) SELECT 8;
        SELECT * FROM a; SELECT * FROM c; SELECT * FROM p""")
    assert [it.lines for it in results[5:]] == [["1", "2", "3", "10", "20", "30"], ["3"], ["8\t1"]]
    assert sorted(went_ahead) == ["a", "c", "p@k=1", "p@k=1"]


def test_after_a_failure_nothing_later_has_happened(hive, went_ahead):
    with pytest.raises(HiveError, match="assertion failed") as raised:
        hive.run("""INSERT INTO a SELECT n FROM source WHERE assert_true(n < 3) IS NULL;
            INSERT INTO b SELECT n FROM source; CREATE TABLE c AS SELECT n FROM source""")
    assert raised.value.place.line == 1
    assert went_ahead
    assert hive.lines("SELECT * FROM b; SHOW TABLES") == ["a", "b", "p", "source"]
    assert os.listdir(folder_of(hive, "b")) == []
    assert not (folder_of(hive, "b").parent / "c").exists()


def test_a_later_failure_comes_in_its_turn(hive):
    with pytest.raises(HiveError, match="assertion failed") as raised:
        hive.run("""INSERT INTO a SELECT n FROM source;
            INSERT INTO b SELECT n FROM source WHERE assert_true(n < 3) IS NULL;
            INSERT INTO a SELECT n FROM source""")
    assert raised.value.place.line == 2
    assert hive.lines("SELECT * FROM a; SELECT * FROM b") == ["1", "2", "3"]


def test_a_script_that_ignores_errors_goes_on(hive):
    hive.run("""SET hive.cli.errors.ignore=true; INSERT INTO a SELECT assert_true(n < 3) FROM source;
        INSERT INTO b SELECT 1; INSERT INTO missing SELECT 2; INSERT INTO b SELECT 3""")
    assert hive.lines("SELECT * FROM a; SELECT * FROM b") == ["1", "3"]


@pytest.mark.parametrize("before", ["", "INSERT INTO a SELECT 0"])
def test_rows_that_come_through_a_second_table_over_one_folder_are_seen(hive, request, before):
    """With a 0 there, the statement fails while it is ahead, and not in its turn."""
    hive.run(f"CREATE EXTERNAL TABLE twin (n int) LOCATION '{folder_of(hive, 'a')}'; {before}")
    request.getfixturevalue("went_ahead")
    hive.run("INSERT OVERWRITE TABLE a SELECT n FROM source; INSERT INTO b SELECT 6 div n FROM twin")
    assert hive.lines("SELECT * FROM b") == ["6", "3", "2"]
