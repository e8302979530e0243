"""Asking real Hive and hive2spark for the values of expressions, many to a query.

An answer is a list of printed values, one for each row, or the text of an error.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from hive2spark.errors import HiveError
from hive2spark.lowering import compile_statement

ZONE = "America/Los_Angeles"
_BATCH = 40
_COLUMN = re.compile(r"\b[abc]_[a-z]+\b")
# Values may hold tabs and line ends, so each stands between two marks.
_VALUE = re.compile(r"@@\t(.*?)\t(?=@@)", re.DOTALL)
_ROW_END = "@@.\n"
_FAILURE = re.compile(r"^(?:FAILED:|Failed with exception|Exception in).*", re.MULTILINE)


def create_tables(samples, folder):
    """HiveQL for the sample table, and for a table of one row to select constants from."""
    statements = []
    for name, columns, lines in (("samples", samples.columns, samples.lines), ("one", "n int", ["1"])):
        (folder / name).mkdir(parents=True)
        (folder / name / "data").write_text("\n".join(lines) + "\n", encoding="utf-8")
        statements.append(
            f"CREATE EXTERNAL TABLE {name} ({columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001'"
            f" ESCAPED BY '\\\\' STORED AS TEXTFILE LOCATION '{(folder / name).as_uri()}'"
            " TBLPROPERTIES ('serialization.escape.crlf'='true');"
        )
    return "\n".join(statements)


def compile_error(session, expression):
    try:
        compile_statement(_query([expression]), session.context)
    except HiveError as error:
        return error.headline
    return None


def ask_hive2spark(session, expressions):
    answers = {
        expression: error for expression in expressions if (error := compile_error(session, expression))
    }
    pending = _batches([expression for expression in expressions if expression not in answers])
    while pending:
        batch = pending.pop()
        try:
            answers |= _columns(batch, "\n".join(session.lines(_query(batch))) + "\n")
        except HiveError as error:
            if len(batch) == 1:
                answers[batch[0]] = error.headline[:300]
            else:
                pending += [part for part in (batch[start::4] for start in range(4)) if part]
    return answers


def ask_hive(command, samples, expressions, doubtful):
    """Hive's answers with its optimizer and without. `doubtful` expressions would spoil a batch."""
    plans = {"true": {}, "false": {}}
    batches = _batches([one for one in expressions if one not in doubtful]) + [[one] for one in doubtful]
    pending = [(plan, batch) for plan in plans for batch in batches]
    while pending:
        asked, pending = pending, []
        scripts = [f"set hive.cbo.enable={plan};\n{_query(batch)};" for plan, batch in asked]
        for (plan, batch), output in zip(asked, _run_hive(command, samples, scripts), strict=True):
            failure = _FAILURE.search(output)
            if not failure:
                plans[plan] |= _columns(batch, output)
            elif len(batch) == 1:
                plans[plan][batch[0]] = failure[0][:160]
            else:
                pending += [
                    (plan, part) for part in ([[one] for one in batch] if len(batch) <= 8 else _fifths(batch))
                ]
    return plans["true"], plans["false"]


def _fifths(batch):
    return [batch[start::5] for start in range(5)]


def _run_hive(command, samples, scripts):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = "".join(f"\n!echo @@query;\n{script}" for script in scripts)
        (folder / "ask.hql").write_text(create_tables(samples, folder) + text, encoding="utf-8")
        settings = ["hive.cli.errors.ignore=true", "hive.strict.checks.type.safety=false"]
        finished = subprocess.run(
            [
                command,
                "-S",
                *(word for setting in settings for word in ("--hiveconf", setting)),
                "-f",
                "ask.hql",
            ],
            cwd=folder,
            env={**os.environ, "TZ": ZONE, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
    outputs = finished.stdout.decode(errors="replace").split("@@query\n")
    if len(outputs) != len(scripts) + 1:
        raise SystemExit(f"Hive stopped early:\n{outputs[-1][-2000:]}")
    return outputs[1:]


def _batches(expressions):
    groups = [[one for one in expressions if _table(one) == table] for table in ("samples", "one")]
    return [group[start : start + _BATCH] for group in groups for start in range(0, len(group), _BATCH)]


def _table(expression):
    return "samples" if _COLUMN.search(expression) else "one"


def _query(batch):
    selected = "".join(f"'@@', {expression}, " for expression in batch)
    return f"SELECT {selected}'@@.' FROM {_table(batch[0])}"


def _columns(batch, output):
    rows = [_VALUE.findall(row + "@@") for row in output.split(_ROW_END)[:-1]]
    return {expression: [row[index] for row in rows] for index, expression in enumerate(batch)}
