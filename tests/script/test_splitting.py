import io

import pytest

from hive2spark.script import reading
from hive2spark.script.positions import Script
from hive2spark.script.reading import UnreadableScriptError, read_stream
from hive2spark.script.splitting import is_complete, split, split_by_line, undecoded_offset


def texts(script):
    return [statement.text for statement in split(Script.of(script))]


@pytest.mark.parametrize(
    ("script", "statements"),
    [
        ("select 1; select 2", ["select 1", "select 2"]),
        (" ;;\n-- nothing\n;/* at all */", []),
        ("\ufeffselect 1;\r\nselect\r\n2;\r\n\ufeffselect 3;\x1a", ["select 1", "select\n2", "select 3"]),
        ("select ';', \";\", `a;b`; select 2", ["select ';', \";\", `a;b`", "select 2"]),
        (r"select 'it\'s;', '\\'; select 2", [r"select 'it\'s;', '\\'", "select 2"]),
        ("select \"it's\"; select '\"'", ['select "it\'s"', "select '\"'"]),
        ("select 1 -- don't; stop\n, 2; select 3", ["select 1 -- don't; stop\n, 2", "select 3"]),
        ("select 1; -- that's it; really\nselect 2", ["select 1", "select 2"]),
        ("select /* it's; fine */ 1; select 2", ["select /* it's; fine */ 1", "select 2"]),
        (
            "select '-- no comment'; select '/*'; select 3",
            ["select '-- no comment'", "select '/*'", "select 3"],
        ),
        ("select 1\n--, ${two}\n, 3", ["select 1\n, 3"]),
        ("select 'a\n-- b\nc'", ["select 'a\nc'"]),
        ("  -- 注释 it's\n/* x */ set a=1;", ["set a=1"]),
        (r"set a=1\;2; select '\;'", ["set a=1;2", r"select '\;'"]),
        ("set a='1;2';set b=2;", ["set a='1;2'", "set b=2"]),
        ("set a='1;2;3'; set b=\"1;2\";", ["set a='1;2;3'", 'set b="1;2"']),
        ("set a='1\n2;3';\nset b=2", ["set a='1\n2;3'", "set b=2"]),
        ("set a=O'Brien;\nselect 'x';", ["set a=O'Brien", "select 'x'"]),
        ("set a=x, -- it's x\n y;\nselect 'x';", ["set a=x, -- it's x\n y", "select 'x'"]),
        ("!ls --all;\ndfs -rm /a/*;\ndfs -ls /b/*/c;", ["!ls --all", "dfs -rm /a/*", "dfs -ls /b/*/c"]),
        ("select 'open; select 2;", ["select 'open; select 2;"]),
    ],
)
def test_statements(script, statements):
    assert texts(script) == statements


def test_an_offset_has_its_place_in_the_script():
    script = Script.of("use a;\r\n-- note\r\n  select x\\;\r\n-- gone\r\n\tfrom nowhere;", "job.hql")
    statement = list(split(script))[1]
    place = statement.place(statement.text.index("nowhere"))
    assert (str(place), place.line_text) == ("job.hql:5:7", "\tfrom nowhere;")
    assert str(statement.place()) == "job.hql:3:3"


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("", True),
        ("a;", True),
        ("a; -- done", True),
        ("a", False),
        ("a; b", False),
        ("a ';", False),
        ("a\\;", False),
    ],
)
def test_whether_the_shell_should_wait_for_more(text, complete):
    assert is_complete(text) is complete


def test_statements_on_one_line_stay_together():
    lines = split_by_line(Script.of("a; b\nc; d;\ne;"))
    assert [[statement.text for statement in line] for line in lines] == [["a", "b\nc", "d"], ["e"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(encoding):
    script = read_stream(io.BytesIO("select 'é';\r\n".encode(encoding)), "job.hql")
    assert script.text == "select 'é';\n"


def test_another_encoding_matters_only_outside_comments():
    script = read_stream(io.BytesIO("-- é\nselect 1 -- é\n, 2; select 'é'".encode("latin-1")), "job.hql")
    assert [undecoded_offset(statement.text) for statement in split(script)] == [None, 8]


def test_a_script_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_SCRIPT_BYTES", 10)
    with pytest.raises(UnreadableScriptError, match="larger than"):
        read_stream(io.BytesIO(b"select 1234;"), "job.hql")
