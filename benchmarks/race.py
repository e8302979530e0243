"""Time the workloads as whole processes on several engines, in turn, and check that they agree.

Each cell is the median time, and in brackets how many times as fast as spark-sql that is.
"""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from statistics import geometric_mean, median

from contestants import NAMES, Run, add_engine_options, lined_up, print_header, print_row
from sales_data import make_data

_ON_THE_SIDE = ("hive", "spark-sql-tuned")
WORKLOADS = Path(__file__).resolve().parent / "workloads"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser, NAMES)
    parser.add_argument("--rows", type=int, default=5_000_000, help="of the sales table")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--side-runs", type=int, metavar="RUNS", help="fewer, for Hive and spark-sql-tuned")
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads to run")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, which leaves out a server's")
    options = parser.parse_args()
    scripts = [it for it in sorted(WORKLOADS.glob("*.hql")) if it.stem != "setup"]
    if not (scripts := [it for it in scripts if re.search(options.only, it.stem)]):
        parser.error(f"no workload matches {options.only}")
    with lined_up(options.engines, options.hive) as (root, engines):
        make_data(root / "data", options.rows)
        for engine in engines:
            engine.run(WORKLOADS / "setup.hql", data=root / "data")
        names = [engine.name for engine in engines]
        peer = names.index("spark-sql") if "spark-sql" in names else 0
        print_header("workload", *names)
        ratios, disputes = [], []
        for script in scripts:
            runs: dict[str, list[Run]] = {name: [] for name in names}
            for turn in range(options.runs):
                for engine in engines:
                    if engine.name not in _ON_THE_SIDE or turn < (options.side_runs or options.runs):
                        runs[engine.name].append(engine.run(script, data=root / "data"))
            disputes += _disputes(script, runs)
            times = [
                median(it.cpu_seconds if options.cpu else it.seconds for it in own) for own in runs.values()
            ]
            ratios.append([times[peer] / time for time in times])
            print_row([f"`{script.stem}`", *(f"{time:.1f} s ({times[peer] / time:.2f}x)" for time in times)])
        print_row(["geometric mean", *(f"{geometric_mean(it):.2f}x" for it in zip(*ratios, strict=True))])
    if disputes:
        sys.exit("\n".join(disputes))


def _disputes(script: Path, runs: dict[str, list[Run]]) -> list[str]:
    first = next(iter(runs))
    expected = runs[first][0].lines
    return [
        f"{name} and {first} disagree on {script.name}: {run.lines[:5]}, {expected[:5]}"
        for name, own in runs.items()
        for run in own
        if run.lines != expected
    ]


if __name__ == "__main__":
    main()
