import pytest

from hive2spark.errors import HiveError
from hive2spark.script import commands as c


def parse(text):
    return c.parse_command(text, lambda part: part.replace("${v}", "filled"))


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("SET a.b = c = ${v} ", c.Assign("a.b", "c = filled")),
        ("set a=", c.Assign("a", "")),
        ("set role = boss", c.Assign("role", "boss")),
        ("set\na", c.ShowValue("a")),
        ("set -v", c.ShowValues(with_defaults=True)),
        ("reset -d a b", c.Reset(("a", "b"), to_default=True)),
        ("source my ${v}.hql", c.Source("my filled.hql")),
        ("! echo 'a  ${v}'", c.Shell(("echo", "'a", "filled'"))),
        ("DFS -ls\n${v}", c.Dfs(("-ls", "filled"))),
        ("add JARS a.jar '${v}.jar'", c.Resources("add", "jar", ("a.jar", "filled.jar"))),
        ("list archive", c.Resources("list", "archive", ())),
        ("delete file a", c.Resources("delete", "file", ("a",))),
        ("Exit", c.Quit()),
    ],
)
def test_commands(text, command):
    assert parse(text) == command


@pytest.mark.parametrize("text", ["select 1", "delete from t", "set role admin", "settle", "quit now"])
def test_the_rest_is_sql(text):
    assert parse(text) is None


@pytest.mark.parametrize("text", ["add jar", "add table t", "list"])
def test_usage(text):
    with pytest.raises(HiveError, match="Usage"):
        parse(text)
