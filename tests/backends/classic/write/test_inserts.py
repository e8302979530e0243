"""INSERT and CREATE TABLE AS SELECT: the rows, the files and the catalog."""

import pytest

from hive2spark.backends.classic.write import staging

pytestmark = pytest.mark.usefixtures("people")

NONSTRICT = "SET hive.exec.dynamic.partition.mode=nonstrict;"
FAILING = "if(assert_true(id < 4) IS NULL, id, 0)"


def test_appends_are_named_as_hive_names_them(hive, folder_of, listing):
    hive.run("""
        CREATE TABLE t (id int, name char(4), price decimal(5,2));
        INSERT INTO t VALUES (1, 'a', 1.5), (2, 'too long', 'x');
        INSERT INTO t (price, id) SELECT 2, id FROM people WHERE id = 3;
        INSERT INTO t SELECT id, name, 0 FROM people WHERE id > 9
    """)
    assert listing(folder_of("t")) == {
        "000000_0": "1\x01a   \x011.50\n2\x01too \x01\\N\n",
        "000000_0_copy_1": "3\x01\\N\x012.00\n",
        "000000_0_copy_2": "",
    }
    properties = hive.context.catalog.table(hive.context.database, "t").properties
    assert properties["numFiles"] == "3"
    assert properties["numRows"] == "3"


def test_a_table_is_overwritten_from_itself_in_the_querys_order(hive, folder_of, listing):
    hive.run(
        "INSERT OVERWRITE TABLE people SELECT id * 10, name, 'x' FROM people WHERE id < 4 ORDER BY name DESC"
    )
    assert listing(folder_of("people")) == {"000000_0": "30,cy,x\n20,bob,x\n10,ann,x\n"}


def test_text_from_several_tasks_becomes_one_file(hive, tmp_path, listing, monkeypatch):
    monkeypatch.setattr(staging, "ONE_TASK_INPUT", 0)
    hive.run(f"""
        INSERT OVERWRITE DIRECTORY '{tmp_path}/out'
        SELECT id FROM people WHERE id < 3 UNION ALL SELECT id FROM people WHERE id > 2
    """)
    assert listing(tmp_path / "out") == {"000000_0": "1\n2\n3\n4\n"}


def test_a_failed_job_leaves_the_old_data_and_no_new_table(hive, refusal, folder_of, listing):
    before = listing(folder_of("people").parent)
    assert refusal(f"INSERT OVERWRITE TABLE people SELECT {FAILING}, name, area FROM people").exit_code == 2
    assert refusal(f"CREATE TABLE t AS SELECT {FAILING} AS id FROM people").exit_code == 2
    assert listing(folder_of("people").parent) == before
    assert (
        [path.name for path in folder_of("people").parent.iterdir()]
        == hive.lines("SHOW TABLES")
        == ["people"]
    )


def test_create_as(hive, refusal, tmp_path):
    assert hive.lines("""
        CREATE TABLE t STORED AS ORC AS SELECT id, upper(name) AS loud FROM people WHERE id = 1;
        CREATE TEMPORARY TABLE t AS SELECT concat(loud, '!') AS louder FROM t;
        SELECT * FROM t; DROP TABLE t; SELECT * FROM t
    """) == ["ANN!", "1\tANN"]
    assert refusal(f"CREATE TABLE u LOCATION '{tmp_path}' AS SELECT 1 AS one").code == 10304


def test_dynamic_partitions_replace_only_those_that_get_rows(hive, folder_of, listing):
    hive.run(f"""{NONSTRICT}
        CREATE TABLE t (id int) PARTITIONED BY (year int, area string);
        INSERT INTO t PARTITION (year='07', area) VALUES (8, 'north'), (9, 'a/b:é%');
        INSERT OVERWRITE TABLE t PARTITION (year, area) SELECT id, 7, area FROM people ORDER BY id DESC;
        INSERT OVERWRITE TABLE t PARTITION (year, area) SELECT id, 8, area FROM people WHERE id > 9
    """)
    files = {
        "year=7/area=__HIVE_DEFAULT_PARTITION__/000000_0": "4\n",
        "year=7/area=a%2Fb%3Aé%25/000000_0": "9\n",
        "year=7/area=north/000000_0": "3\n1\n",
        "year=7/area=south/000000_0": "2\n",
    }
    assert listing(folder_of("t")) == files
    assert hive.lines("SHOW PARTITIONS t") == [name.removesuffix("/000000_0") for name in files]


def test_a_static_partition_keeps_its_own_location(hive, tmp_path, listing):
    hive.run(f"""
        CREATE TABLE t (id int) PARTITIONED BY (day string);
        ALTER TABLE t ADD PARTITION (day='1') LOCATION '{tmp_path}/elsewhere';
        INSERT OVERWRITE TABLE t PARTITION (day='1') SELECT 1;
        INSERT OVERWRITE TABLE t PARTITION (day='1') IF NOT EXISTS SELECT 2;
        INSERT OVERWRITE TABLE t PARTITION (day='2') IF NOT EXISTS SELECT id FROM people WHERE id > 9
    """)
    assert listing(tmp_path / "elsewhere") == {"000000_0": "1\n"}
    assert hive.lines("SHOW PARTITIONS t") == ["day=1", "day=2"]


def test_a_partition_takes_the_tables_format_only_when_overwritten(hive, refusal):
    hive.run("""
        CREATE TABLE t (id int) PARTITIONED BY (day string);
        INSERT INTO t PARTITION (day='1') VALUES (1);
        ALTER TABLE t SET FILEFORMAT ORC
    """)
    assert "another file format" in refusal("INSERT INTO t PARTITION (day='1') VALUES (2)").message
    assert hive.lines(
        "INSERT OVERWRITE TABLE t PARTITION (day='1') SELECT id + 2 FROM t; SELECT id FROM t"
    ) == ["3"]


def test_too_many_partitions_publish_nothing(hive, refusal, folder_of):
    insert = "INSERT INTO t PARTITION (name) SELECT id, name FROM people"
    hive.run(f"{NONSTRICT} CREATE TABLE t (id int) PARTITIONED BY (name string)")
    assert "Too many" in refusal(f"SET hive.exec.max.dynamic.partitions=3; {insert}").message
    assert "Too many files" in refusal(f"SET hive.exec.max.created.files=3; {insert}").message
    assert refusal(f"SET hive.exec.max.dynamic.partitions.pernode=2; {insert}").code == 20004
    assert hive.lines("SHOW PARTITIONS t") == list(folder_of("t").iterdir()) == []


def test_buckets_are_exactly_n_sorted_files(hive, folder_of, listing):
    hive.run("""
        CREATE TABLE t (id int) PARTITIONED BY (a int, b int)
            CLUSTERED BY (id) SORTED BY (id DESC) INTO 3 BUCKETS;
        INSERT INTO t PARTITION (a=1, b) SELECT id * 3 - id % 2, 2 FROM people;
        INSERT INTO t PARTITION (a=1, b=3) SELECT id FROM people WHERE id > 9
    """)
    assert listing(folder_of("t")) == {
        "a=1/b=2/000000_0": "12\n6\n",
        "a=1/b=2/000001_0": "",
        "a=1/b=2/000002_0": "8\n2\n",
        **{f"a=1/b=3/00000{bucket}_0": "" for bucket in range(3)},
    }


def test_an_immutable_table_takes_one_insert(hive, refusal):
    hive.run("CREATE TABLE t (id int) TBLPROPERTIES ('immutable'='true'); INSERT INTO t VALUES (1)")
    assert refusal("INSERT INTO t VALUES (2)").code == 10256


def test_every_branch_of_a_multi_insert_sees_the_old_rows(hive, tmp_path, listing, folder_of):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "_stale").write_text("")
    hive.run(f"""
        CREATE TABLE t (n int) PARTITIONED BY (kind string);
        FROM people
        INSERT OVERWRITE TABLE people SELECT id, name, area WHERE id = 1
        INSERT INTO t PARTITION (kind='count') SELECT count(*)
        INSERT INTO t PARTITION (kind='last') SELECT max(id)
        INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path}/out' ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'
            SELECT name, area, NULL, map('z', 1, 'a', id) WHERE id = 4
    """)
    assert listing(folder_of("people")) == {"000000_0": "1,ann,north\n"}
    assert listing(folder_of("t")) == {"kind=count/000000_0": "4\n", "kind=last/000000_0": "4\n"}
    assert listing(tmp_path / "out") == {"000000_0": "di|\\N|\\N|z\x031\x02a\x034\n"}


def test_a_multi_inserts_source_is_computed_once(hive, tmp_path, listing):
    branches = (f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out/{name}' SELECT id, token" for name in "ab")
    source = "SELECT id, reflect('java.util.UUID', 'randomUUID') AS token FROM people"
    hive.run(f"FROM ({source}) s {' '.join(branches)}")
    first, second = listing(tmp_path / "out").values()
    assert first == second and first.count("\n") == 4


def test_a_multi_insert_publishes_nothing_unless_all_succeed(refusal, tmp_path, listing, folder_of):
    before = listing(folder_of("people"))
    start = "FROM people INSERT OVERWRITE TABLE people SELECT 0, name, area"
    start += f" INSERT OVERWRITE DIRECTORY '{tmp_path}/a/b'"
    assert refusal(f"{start} SELECT {FAILING}").exit_code == 2
    assert refusal(f"{start} SELECT id INSERT OVERWRITE DIRECTORY '{tmp_path}/a' SELECT id").code == 10087
    assert listing(folder_of("people")) == before
    assert not (tmp_path / "a").exists()


def test_two_branches_may_append_to_one_new_partition(hive, folder_of, listing):
    branch = "INSERT INTO t PARTITION (area) SELECT id, area WHERE id ="
    hive.run(
        f"{NONSTRICT} CREATE TABLE t (id int) PARTITIONED BY (area string); FROM people {branch} 1 {branch} 3"
    )
    assert listing(folder_of("t")) == {"area=north/000000_0": "1\n", "area=north/000000_0_copy_1": "3\n"}


def test_the_users_spark_sees_each_write(hive, spark):
    hive.run("CREATE TABLE t STORED AS ORC AS SELECT 1 AS id")
    name = f"{hive.context.database}.t"
    assert [row.id for row in spark.table(name).collect()] == [1]
    hive.run("INSERT INTO t VALUES (2)")
    assert sorted(row.id for row in spark.table(name).collect()) == [1, 2]


def test_a_large_bucketed_write_is_shared_between_the_cores(hive, spark, folder_of, monkeypatch):
    spark.range(300_000).selectExpr("int(id) AS id", "md5(string(id)) AS text").createOrReplaceTempView(
        "many"
    )
    tasks = set()

    def no_extension(_, file):
        tasks.add(file.name.split("-")[1])
        return ""

    monkeypatch.setattr(staging.Staging, "_extension", no_extension)
    hive.run(f"""{NONSTRICT}
        CREATE TABLE t (id int, text string) PARTITIONED BY (part int) CLUSTERED BY (id) INTO 5 BUCKETS;
        INSERT INTO t PARTITION (part) SELECT id, text, id % 4 FROM many
    """)
    spark.catalog.dropTempView("many")
    files = list(folder_of("t").glob("*/*"))
    assert [len(file.read_text().splitlines()) for file in files] == [15_000] * 20
    assert len(tasks) >= min(spark.sparkContext.defaultParallelism, 4)
