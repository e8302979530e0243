"""Nothing is broadcast that could exhaust the memory if the guesses were wrong."""

import pytest

from hive2spark.plan.capabilities import Capabilities
from hive2spark.plan.statistics import ColumnStatistics, TableStatistics

TABLES = {
    "events": (10**9, {}),
    "visits": (10**8, {}),
    "users": (10**5, {0: ColumnStatistics(10**5, 1, 10**5)}),
    "guests": (10**5, {}),
    "sampled": (10**5, {}),
    "pages": (10**5, {1: ColumnStatistics(width=50_000)}),
}


class Host:
    def spark_view(self, database, name):
        return None

    def spark_function(self, name):
        return None

    def statistics(self, scan):
        rows, columns = TABLES[name := scan.scans[0].table.name]
        return TableStatistics(rows, 1, name == "sampled", False, lambda: columns)


@pytest.mark.parametrize(
    ("side", "is_broadcast"),
    [
        ("select * from guests", True),
        ("select a.k, b.v from guests a left join users b on a.k = b.k", True),
        ("select k, max(v) v from guests group by k", True),
        ("select * from visits where k = 1 and v = 'a' and length(v) = 1 and k % 2 = 1", False),
        ("select * from pages", False),
        ("select * from sampled", False),
        ("select a.k, b.v from guests a left join guests b on a.k = b.k", False),
        ("select k, concat_ws(',', collect_list(v)) v from guests group by k", False),
        ("select k, w v from guests lateral view explode(split(v, ',')) t as w", False),
    ],
)
def test_a_side_is_broadcast_only_if_its_size_has_a_bound(compiler, side, is_broadcast):
    for table in TABLES:
        compiler.define(f"create table {table} (k int, v string)")
    compiler.context.host = Host()
    compiler.context.capabilities = Capabilities(has_statistics=True, broadcast_bytes=2**28)
    query = compiler.query(f"select s.v from ({side}) s right join events e on s.k = e.k")
    assert ("BROADCAST" in query.sql.split("FROM (", 1)[1].splitlines()[1]) == is_broadcast
