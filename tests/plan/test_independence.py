import pytest

from hive2spark.plan.independence import may_go_ahead, write_of
from hive2spark.udfs.registry import FUNCTIONS
from tests.compiler.conftest import Compiler


@pytest.mark.parametrize(
    ("later", "goes_ahead"),
    [
        ("insert into b select k, upper(v) from p", True),
        ("insert overwrite table a select k, v from p", True),
        ("insert into p partition (day='x', hour=1) select k, day from q", True),
        ("create table c as select unix_timestamp(v) from p", True),
        ("insert into b select * from a", False),
        ("insert into b select * from over_a", False),
        ("insert into a select * from a", False),
        ("insert into b select unix_timestamp(), 'now'", False),
        ("insert into b select transform (k) using 'cat' from p", False),
        ("insert into b select 1, reflect('java.lang.System', 'nanoTime')", False),
        ("insert overwrite table q partition (day='x') if not exists select 1", False),
        ("insert overwrite directory '/out' select 1", False),
        ("insert into inside_a select 1", False),
        ("create table c (n int)", False),
    ],
)
def test_what_may_go_ahead_of_an_insert(later, goes_ahead):
    compiler = Compiler()
    folder = compiler.context.catalog.table("default", "a").storage.location
    compiler.define("create view over_a as select * from a")
    compiler.define(f"create external table inside_a (n int) location '{folder}/inside'")
    first = write_of(compiler.plan("insert into a select k, v from p"))
    assert may_go_ahead(compiler.plan(later), [first], FUNCTIONS) == goes_ahead
