"""Time TPC-H's 22 queries over ORC and Parquet, and check that the engines agree.

It needs `pip install tpchgen-cli`. Each engine runs all queries in one process, and reads its own clock
between them, so that no query pays for the start. This is no audited TPC-H result.
"""

from __future__ import annotations

import argparse
import math
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean, median

from contestants import Contestant, Run, add_engine_options, lined_up, print_header, print_row

HERE = Path(__file__).resolve().parent / "tpch"
_TABLES = (HERE / "tables.hql").read_text()
_CLOCK = "select 'clock', cast(cast(current_timestamp as double) * 1000 as bigint);\n"

Answer = tuple[float, tuple[str, ...]]
"""A query's seconds and lines."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser, ["hive2spark", "spark-sql"])
    parser.add_argument("--scale", default="1")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--formats", nargs="+", choices=["orc", "parquet"], default=["orc", "parquet"])
    options = parser.parse_args()
    with lined_up(options.engines, options.hive) as (root, engines):
        _make_data(root / "data", options.scale, engines[0], options.formats)
        queries = (HERE / "queries.hql").read_text().strip().split("\n\n")
        (script := root / "timed.hql").write_text(
            _TABLES + _CLOCK + "".join(f"{it}\n{_CLOCK}" for it in queries)
        )
        for stored in options.formats:
            rounds = [
                [_answers(it.run(script, data=root / "data", format=stored)) for it in engines]
                for _ in range(options.runs)
            ]
            _report(stored, [engine.name for engine in engines], rounds)


def _make_data(folder: Path, scale: str, engine: Contestant, formats: list[str]) -> None:
    """All engines read the same files: the generator's Parquet, and the first engine's copy of it in ORC."""
    parquet = folder / "parquet"
    subprocess.run(
        [
            "tpchgen-cli",
            "parquet",
            "--scale-factor",
            scale,
            "--parts",
            "1",
            "--output-dir",
            parquet,
            "--quiet",
        ],
        check=True,
    )
    if "orc" in formats:
        tables = "".join(_TABLES.replace("${format}", stored) for stored in ("parquet", "orc"))
        copies = (
            f"insert into {it.name} select * from tpch_parquet.{it.name};\n" for it in parquet.iterdir()
        )
        (script := folder / "copy.hql").write_text(tables + "".join(copies))
        engine.run(script, data=folder)


def _answers(run: Run) -> list[Answer]:
    lines = run.lines
    marks = [(at, int(line.split("\t")[1])) for at, line in enumerate(lines) if line.startswith("clock\t")]
    return [
        ((end - start) / 1000, lines[first + 1 : last]) for (first, start), (last, end) in pairwise(marks)
    ]


def _report(stored: str, names: list[str], rounds: list[list[list[Answer]]]) -> None:
    peer = names.index("spark-sql") if "spark-sql" in names else 0
    disputed, ratios = [], []
    print()
    print_header(stored, *names)
    for number, (_, expected) in enumerate(rounds[0][0]):
        answers = [[one[at][number] for one in rounds] for at in range(len(names))]
        if not all(_agree(expected, lines) for of_engine in answers for _, lines in of_engine):
            disputed.append(number + 1)
        times = [median(seconds for seconds, _ in of_engine) for of_engine in answers]
        ratios.append([times[peer] / time for time in times])
        print_row([f"Q{number + 1}", *(f"{time:.2f} s ({times[peer] / time:.2f}x)" for time in times)])
    print_row(["geometric mean", *(f"{geometric_mean(it):.2f}x" for it in zip(*ratios, strict=True))])
    if disputed:
        sys.exit(f"The engines disagree on the queries {disputed}")


def _agree(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    cells = ["\t".join(lines).split("\t") for lines in (first, second)]
    return len(cells[0]) == len(cells[1]) and all(map(_same_value, *cells))


def _same_value(first: str, second: str) -> bool:
    """Hive and Spark give a quotient different numbers of digits."""
    try:
        return math.isclose(float(first), float(second), rel_tol=1e-12, abs_tol=2e-6)
    except ValueError:
        return first == second


if __name__ == "__main__":
    main()
