"""Scans that leave files unread, or deal them out by bucket, on files that change behind the metastore."""

import gzip
import shutil

import pytest

from hive2spark.backends.classic.scan import scans
from hive2spark.compiler.compile import compile_statement

NUMBERS = "(SELECT posexplode(split(space({} - 1), ' ')) AS (n, blank)) numbers"


@pytest.fixture
def hive(hive):
    hive.run("SET hive2spark.optimizer.min.rows=0; SET hive.exec.dynamic.partition.mode=nonstrict")
    return hive


def spoil(folder):
    for file in folder.iterdir():
        file.write_bytes(b"not a table's file")


@pytest.mark.parametrize("stored", ["ORC", "PARQUET"])
def test_a_count_is_of_the_files_and_not_of_stale_statistics(hive, folder_of, stored):
    hive.run(f"CREATE TABLE t STORED AS {stored} AS SELECT n FROM {NUMBERS.format(5)}")
    shutil.copy(folder_of("t") / "000000_0", folder_of("t") / "landed")
    assert hive.lines("SELECT count(*) FROM t") == ["10"]


def test_the_latest_partition_is_the_last_with_a_row(hive, folder_of):
    hive.run(f"""CREATE TABLE t (n int) PARTITIONED BY (k int) STORED AS ORC;
        INSERT INTO t PARTITION (k) SELECT n, nullif(n, 0) FROM {NUMBERS.format(30)};
        INSERT OVERWRITE TABLE t PARTITION (k=30) SELECT 1 WHERE false;
        ALTER TABLE t ADD PARTITION (k=100)""")
    spoil(folder_of("t") / "k=15")
    assert hive.lines("SELECT max(k) FROM t; SELECT min(k) FROM t; SELECT max(k) FROM t WHERE k < 11") == [
        "29",
        "1",
        "10",
    ]


def test_a_text_file_with_no_row_is_no_latest_partition(hive, folder_of):
    hive.run("""CREATE TABLE t (n int) PARTITIONED BY (k string); INSERT INTO t PARTITION (k='a') VALUES (1);
        ALTER TABLE t ADD PARTITION (k='b') PARTITION (k='c')""")
    (folder_of("t") / "k=b" / "empty.gz").write_bytes(gzip.compress(b""))
    (folder_of("t") / "k=c" / "mark.txt").write_text("", encoding="utf-8-sig")
    assert hive.lines("SELECT max(k) FROM t") == ["a"]
    hive.run("ALTER TABLE t SET TBLPROPERTIES ('skip.header.line.count'='1')")
    assert hive.lines("SELECT max(k) FROM t") == ["NULL"]


@pytest.fixture
def star(hive):
    hive.run(f"""CREATE TABLE facts (n int) PARTITIONED BY (k string) STORED AS ORC;
        INSERT INTO facts PARTITION (k) SELECT n, concat("it's ", n % 6) FROM {NUMBERS.format(60)};
        CREATE TABLE wanted (k string, is_on int) STORED AS ORC;
        INSERT INTO wanted VALUES ("it's 1", 1), ("it's 2", 0), (NULL, 1)""")
    return "SELECT count(n) FROM facts f JOIN wanted w ON f.k = w.k WHERE is_on = 1"


def test_partitions_that_a_join_has_no_key_for_are_not_opened(hive, folder_of, star):
    spoil(folder_of("facts") / "k=it%27s 3")
    assert hive.lines(star) == ["10"]
    assert hive.sql(star).collect() == [(10,)]


def test_keys_that_arrive_while_the_query_starts_prune_nothing(hive, other, star, monkeypatch):
    narrowed = scans.narrowed

    def overtaken(scan, frame_of):
        found = narrowed(scan, frame_of)
        if scan.key_filters:
            other.run("""INSERT INTO wanted VALUES ("it's 4", 1)""")
        return found

    monkeypatch.setattr(scans, "narrowed", overtaken)
    assert hive.lines(star) == ["20"]


def test_buckets_spare_the_shuffle_only_while_they_are_sealed(hive, folder_of):
    hive.run(f"""CREATE TABLE a (k string) PARTITIONED BY (p int)
            CLUSTERED BY (k) INTO 4 BUCKETS STORED AS ORC;
        CREATE TABLE b (k string) CLUSTERED BY (k) INTO 2 BUCKETS STORED AS ORC;
        FROM {NUMBERS.format(70_000)} INSERT INTO a PARTITION (p) SELECT n, n % 5 INSERT INTO b SELECT 2 * n;
        SET hive.auto.convert.join=false""")
    query = "SELECT count(*) FROM a JOIN b ON a.k = b.k WHERE a.k <> '2'"

    def shuffles():
        return sum("Exchange hashpartitioning" in line for line in hive.lines(f"EXPLAIN {query}"))

    assert (shuffles(), hive.lines(query), hive.sql(query).collect()) == (0, ["34999"], [(34999,)])
    folder = folder_of("a") / "p=1"  # The compiler's sample of the partitions leaves it out.
    (folder / "000001_0").rename(folder / "000000_0_copy_1")
    assert (shuffles(), hive.lines(query)) == (2, ["34999"])


@pytest.mark.parametrize("stored", ["ORC", "PARQUET"])
def test_statistics_come_from_the_footers(hive, stored):
    columns = "array(n) a, n % 50 + 7 k, date_add('1970-01-11', n % 3) d, concat('s', n % 4) s"
    hive.run(f"CREATE TABLE t STORED AS {stored} AS SELECT {columns} FROM {NUMBERS.format(300)}")
    found = hive.context.host.statistics(compile_statement("SELECT * FROM t", hive.context).steps[0].query)
    _, k, d, s = found.columns().values()
    assert (found.rows, k.distinct, k.low, d.low, d.high) == (300, 50, 7, 10, 12)
    assert s.distinct == (4 if stored == "ORC" else None)


def test_a_transactional_table_is_not_taken_to_be_as_empty_as_its_entry_says(hive):
    hive.run("""CREATE TABLE t (n int) CLUSTERED BY (n) INTO 2 BUCKETS STORED AS ORC
        TBLPROPERTIES ('transactional'='true')""")
    scan = compile_statement("SELECT * FROM t", hive.context).steps[0].query
    assert hive.context.host.statistics(scan) is None
