"""Hive answers count(*) from `numRows` while an entry says that it is accurate, so it must then be."""

import pytest

from hive2spark.hive.catalog.statistics import accurate_rows


def recorded(hive, name):
    catalog = hive.context.catalog
    table = catalog.table(hive.context.database, name)
    entries = (
        catalog.partitions(table, catalog.partition_names(table)) if table.partition_columns else [table]
    )
    return [accurate_rows(it.properties) for it in entries]


@pytest.mark.usefixtures("people")
def test_counts_follow_inserts_until_someone_else_adds_a_file(hive, folder_of):
    hive.run("CREATE TABLE t AS SELECT id FROM people")
    assert recorded(hive, "t") == [4]
    hive.run("INSERT INTO t SELECT count(*) FROM people GROUP BY area")
    assert recorded(hive, "t") == [7]
    (folder_of("t") / "landed").write_text("9\n")
    hive.run("INSERT INTO t VALUES (1)")
    assert recorded(hive, "t") == [None]
    hive.run("INSERT OVERWRITE TABLE t SELECT id FROM people WHERE id > 9")
    assert recorded(hive, "t") == [0]


@pytest.mark.usefixtures("people")
@pytest.mark.parametrize(
    ("stored", "counts"), [("ORC", [3, 2]), ("PARQUET", [3, 2]), ("TEXTFILE", [None, None])]
)
def test_dynamic_partitions_are_counted_by_their_footers(hive, stored, counts):
    hive.run(f"""SET hive.exec.dynamic.partition.mode=nonstrict;
        CREATE TABLE t (id int) PARTITIONED BY (k int) STORED AS {stored};
        INSERT INTO t PARTITION (k=0) VALUES (8);
        INSERT INTO t PARTITION (k) SELECT id, id % 2 FROM people""")
    assert recorded(hive, "t") == counts


@pytest.mark.usefixtures("people")
def test_nothing_is_counted_without_autogather(hive):
    hive.run("SET hive.stats.autogather=false; CREATE TABLE t AS SELECT id FROM people")
    assert recorded(hive, "t") == [None]
