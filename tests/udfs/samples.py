"""A table of awkward values, and what real Hive answers for expressions over it.

Each line of a file in `answers/` is JSON: an expression, its type, and what Hive prints for each row (once,
if all rows agree). To add a case, write a line with the expression alone, such as `["upper(s)"]`, and run

    TZ=America/Los_Angeles python -m tests.udfs.samples hive -S -e
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ANSWERS = Path(__file__).parent / "answers"
NULL = r"\N"
COLUMNS = {
    "id int": range(10),
    "s string": [
        "hello World",
        "",
        " padded  ",
        "größe 中文",
        "a😀b,😀",
        "a,b,,c,",
        "12",
        "-1.5",
        "aXbXXc",
        NULL,
    ],
    "p string": ["o", "", " ", "中", "😀", ",", "1", NULL, "XX", "x"],
    "n int": [2, 0, -1, 3, 4, -20, 1, 20, -3, NULL],
    "b bigint": [0, -1, 255, 1604221200, 1583661600, 2**53 + 1, -(2**63), 1500000000000, -3000000000, NULL],
    "d double": [2.5, -0.0, -2.5, 1.005, 0.1, "NaN", "Infinity", 1e19, 1234567.891, NULL],
    "f float": [2.5, 0, -3.5, 1.005, 0.1, "NaN", "-Infinity", 1e10, 99.995, NULL],
    "m decimal(10,3)": [2.5, 0, -2.5, 1.005, 9999999.999, -0.001, 100, 128, -1250.45, NULL],
    "t string": [
        "2020-01-31",
        "2020-02-30 25:61:61",
        "2020-3-8 02:30:00",
        "2020-11-01 01:30:00.123",
        "2020-03-08 02:30:00",
        "1500-03-09T10:00:00",
        "20200101",
        "13:14:15",
        "9999-12-31 23:59:59",
        NULL,
    ],
    "dt date": [
        "2020-01-31",
        "2020-02-29",
        "1970-01-01",
        "1969-12-31",
        "2021-01-03",
        "0001-01-01",
        "1582-10-15",
        "1899-06-30",
        "9999-11-30",
        NULL,
    ],
    "ts timestamp": [
        "2020-01-31 23:59:59.999",
        "2020-03-08 03:00:00",
        "2020-11-01 01:30:00",
        "1969-12-31 15:59:59.5",
        "2021-01-03 00:00:00.000001",
        "1880-05-05 10:11:12",
        "2040-07-01 12:00:00",
        "1999-12-31 16:00:00",
        "2016-02-29 08:05:09",
        NULL,
    ],
    "c char(5)": ["ab", "", " a", "größe", "😀", "a,b", "12", "-1.5", "ABCDE", NULL],
    "v varchar(5)": ["ab ", "", " a", "größe", "😀", "a,b", "12", "-1.5", "ABCDE", NULL],
    "y boolean": ["true", "false"] * 4 + ["true", NULL],
    "a array<string>": ["o;b;a", "", f"x;{NULL}; ", "中;é;z", "😀", ";", "1;1", "b", "XX;x", NULL],
    "kv map<string,int>": ["z:1;a:2", "", f"k:{NULL}", "中:3", "b:1;a:1", "a:0", "1:1", "q:7", "x:-1", NULL],
}


def create_samples(folder):
    """HiveQL that makes the table `samples` over a file that is written to the folder."""
    rows = zip(*COLUMNS.values(), strict=True)
    (folder / "rows").write_text("".join("|".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return (
        f"CREATE EXTERNAL TABLE samples ({', '.join(COLUMNS)}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'"
        rf" COLLECTION ITEMS TERMINATED BY '\073' MAP KEYS TERMINATED BY ':' LOCATION '{folder.as_uri()}'"
    )


def read_cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def select(expressions):
    items = ", ".join(f"{expression} AS e{at}" for at, expression in enumerate(expressions))
    return f"SELECT {items}, id FROM samples"


def by_expression(lines):
    """What the lines of `select` hold for each expression."""
    rows = sorted((line.split("\t") for line in lines), key=lambda row: row[-1])
    columns = list(zip(*rows, strict=True))[:-1]
    return [list(values) if len(set(values)) > 1 else [values[0]] for values in columns]


def record(command, expressions):
    with tempfile.TemporaryDirectory() as folder:
        script = (
            f"CREATE DATABASE recording; USE recording; {create_samples(Path(folder))};"
            f" CREATE VIEW answers AS {select(expressions)}; DESCRIBE answers; {select(expressions)};"
            " DROP DATABASE recording CASCADE"
        )
        output = subprocess.run(
            [*command, script], stdout=subprocess.PIPE, check=True, encoding="utf-8"
        ).stdout
    lines = output.rstrip("\n").split("\n")
    types = [line.split("\t")[1].strip() for line in lines[: len(expressions)]]
    return list(zip(expressions, types, by_expression(lines[len(expressions) + 1 :]), strict=True))


if __name__ == "__main__":
    for file in sorted(ANSWERS.glob("*.jsonl")):
        cases = record(sys.argv[1:], [case[0] for case in read_cases(file)])
        file.write_text(
            "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases), encoding="utf-8"
        )
