"""Compare generated expressions between real Hive and hive2spark."""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hive2spark import HiveSession
from tests.oracle.engines import ZONE, ask_hive, ask_hive2spark, compile_error, create_tables
from tests.oracle.generators import AREAS, expressions
from tests.oracle.recordings import FAULTS, Recording, Verdict
from tests.oracle.values import samples


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.oracle", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--hive", type=command_path, help="the command of Hive 2.3, with an embedded metastore"
    )
    source.add_argument("--replay", type=Path, help="take Hive's answers from this recording")
    parser.add_argument("--record", type=Path, help="save Hive's answers here")
    parser.add_argument("--count", type=int, default=1000, help="how many expressions (default 1000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--areas", nargs="+", choices=AREAS, default=list(AREAS))
    parser.add_argument("--only", default="", help="keep the expressions in which this regex is found")
    parser.add_argument("--all", action="store_true", help="list every difference, not only the faults")
    return parser.parse_args()


def command_path(text):
    found = shutil.which(text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text} is not a command")
    return os.path.abspath(found)


def record(options, session, table):
    asked = expressions(options.areas, options.count, options.seed, options.only)
    doubtful = {expression: None for expression in asked if compile_error(session, expression)}
    answers, unoptimized = ask_hive(options.hive, table, asked, doubtful)
    changed = {one: unoptimized[one] for one in asked if _outcome(unoptimized[one]) != _outcome(answers[one])}
    recording = Recording(table, {one: answers[one] for one in asked}, changed)
    if options.record:
        recording.save(options.record)
    return recording


def _outcome(answer):
    return None if isinstance(answer, str) else answer


def report(recording, ours, everything):
    listed = set(Verdict) - {Verdict.SAME, Verdict.BOTH_FAIL} if everything else FAULTS
    counts, values = Counter(), Counter()
    for expression, answer in sorted(ours.items()):
        verdict = recording.verdict(expression, answer)
        counts[verdict] += 1
        values[verdict] += len(answer) if verdict in (Verdict.SAME, Verdict.UNOPTIMIZED, Verdict.WRONG) else 0
        if verdict in listed:
            print(verdict.name, recording.describe(expression, answer))
    print(f"{counts.total()} expressions, {values.total()} values compared")
    for verdict in Verdict:
        print(f"{counts[verdict]:7}  {verdict.value}")
    return any(counts[verdict] for verdict in FAULTS)


def main():
    options = parse_arguments()
    replayed = Recording.load(options.replay) if options.replay else None
    table = replayed.samples if replayed else samples(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TZ=ZONE, HIVE2SPARK_HOME=f"{folder}/home")
        with HiveSession() as session:
            session.run(create_tables(table, Path(folder)))
            recording = replayed or record(options, session, table)
            asked = [one for one in recording.answers if not replayed or re.search(options.only, one)]
            return report(recording, ask_hive2spark(session, asked), options.all)


if __name__ == "__main__":
    sys.exit(main())
