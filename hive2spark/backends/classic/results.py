"""Rows on their way to the user."""

import codecs
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import replace

from pyspark.sql import DataFrame

from hive2spark.backends.classic.run import Run
from hive2spark.backends.classic.scan.inputs import unmixed
from hive2spark.backends.classic.scan.scans import query_frame
from hive2spark.backends.classic.sizing import SMALL_INPUT_BYTES
from hive2spark.backends.classic.spark.frames import collect_strings, input_size, most_rows, physical_plan
from hive2spark.backends.classic.spark.hive_writer import job_options, make_job_folders
from hive2spark.backends.classic.write.shared_sources import shared_view
from hive2spark.plan.base import Step
from hive2spark.plan.queries import Query, queries_in
from hive2spark.plan.writes import Write

MOST_ROWS_IN_MEMORY = 20_000
_ROW_END = "\uffff\n"  # A value may hold a line break.


def strings(query: Query, value: str, run: Run) -> Iterator[str]:
    """The Spark SQL `value` for each of the query's rows."""
    with ExitStack() as spools:
        yield from unmixed(lambda _: _result(query_frame(query, run).selectExpr(value), spools, run), run)


def explained(step: Step, run: Run) -> Iterator[str]:
    """The scans, the SQL and Spark's plan of each of the step's queries."""
    run = replace(run, may_read=False)
    source = step.source if isinstance(step, Write) else None
    with shared_view(source, run) if source else nullcontext():
        for query in queries_in(step):
            yield from (f"  {scan.describe()}" for scan in query.scans)
            yield from (f"  {decision}" for decision in query.decisions)
            yield f"  Spark SQL: {query.sql}"
            yield from (f"    {line}" for line in physical_plan(query_frame(query, run)).splitlines())


def _result(lines: DataFrame, spools: ExitStack, run: Run) -> Iterable[str]:
    """Run a one-string DataFrame. Its rows come in order, with few of them in the driver at a time."""
    if _likely_few(lines):
        rows = collect_strings(lines.limit(MOST_ROWS_IN_MEMORY + 1))
        if len(rows) <= MOST_ROWS_IN_MEMORY:
            return rows
    # As in Hive, the executors write the result to scratch files, which the driver then reads.
    folder = f"{run.scratch}/result-{uuid.uuid4().hex}"
    spools.callback(run.files.remove, folder)
    make_job_folders(folder, run.files)
    lines.write.mode("append").options(**job_options(folder)).text(
        folder, compression="none", lineSep=_ROW_END
    )
    return _spooled(folder, run)


def _likely_few(frame: DataFrame) -> bool:
    most = most_rows(frame)
    return input_size(frame) <= SMALL_INPUT_BYTES if most is None else most <= MOST_ROWS_IN_MEMORY


def _spooled(folder: str, run: Run) -> Iterator[str]:
    for file in sorted(run.files.data_files(folder), key=lambda file: int(file.name.split("-")[1])):
        rest = ""
        for text in codecs.iterdecode(run.files.chunks(file.location), "utf-8", "replace"):
            *rows, rest = (rest + text).split(_ROW_END)
            yield from rows
