"""Finds how few of a table's first files hold the rows that a LIMIT asks for."""

from dataclasses import replace

from hive2spark.backends.classic.run import Run
from hive2spark.backends.classic.scan.file_scans import read_sources
from hive2spark.backends.classic.scan.inputs import Input
from hive2spark.backends.classic.scan.sources import LOOKAHEAD, chosen_sources, filled_files, listed_sources
from hive2spark.backends.classic.scan.summaries import read_summary
from hive2spark.hive.catalog.foreign import engine_of
from hive2spark.plan.queries import Scan

_TRIES = (4, 32, 256, 2048)
_MOST_ROWS = 100_000


def listed_input(scan: Scan, run: Run) -> Input:
    """Files are tried only where several times as many follow, so that tries in vain add little."""
    is_limited = scan.limit is not None and scan.limit <= _MOST_ROWS and not engine_of(scan.table)
    for count in _TRIES if is_limited and run.may_read else ():
        first = replace(scan, first_files=count)
        listed = listed_sources(first, run)
        if sum(map(filled_files, listed)) < LOOKAHEAD * count:
            return Input(scan, listed)
        if _has_enough_rows(Input(first, listed), run):
            return Input(first, listed)
    return Input(scan, listed_sources(scan, run))


def _has_enough_rows(first: Input, run: Run) -> bool:
    scan = replace(
        first.scan, columns=first.scan.columns if first.scan.row_filter else (), ordered=False, derived=()
    )
    assert scan.limit is not None
    read = read_summary if scan.summary else read_sources
    rows = read(scan, chosen_sources(scan, first.sources, run), run).where(scan.row_filter or "true")
    return len(rows.selectExpr("0").take(scan.limit)) == scan.limit
