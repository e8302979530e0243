"""Hive's answers in a file, and how ours compare with them."""

import json
import re
from dataclasses import dataclass
from enum import Enum

from hive2spark.types.instants import CALENDAR_REFUSAL, NANOSECONDS_REFUSAL
from tests.oracle.values import Samples

VERSION = 1


class Verdict(Enum):
    SAME = "the same values"
    BOTH_FAIL = "an error in both"
    OTHER_PLAN = "Hive's answer changes with its optimizer, and ours is one of the two"
    LIMIT = "refused for a documented limit"
    ACCEPTED = "an error in Hive only"
    REFUSED = "an error in hive2spark only"
    WRONG = "other values"


FAULTS = (Verdict.REFUSED, Verdict.WRONG)


@dataclass(frozen=True)
class Recording:
    samples: Samples
    answers: dict
    other_plan: dict
    """The answers that are different with the other value of hive.cbo.enable."""

    @classmethod
    def load(cls, path):
        header, *entries = map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1])
        if header["version"] != VERSION:
            raise SystemExit(f"{path} has version {header['version']}, not {VERSION}")
        return cls(
            Samples(header["columns"], header["lines"]),
            {entry[0]: entry[1] for entry in entries},
            {entry[0]: entry[2] for entry in entries if len(entry) > 2},
        )

    def save(self, path):
        entries = [{"version": VERSION, "columns": self.samples.columns, "lines": self.samples.lines}]
        for expression, answer in self.answers.items():
            other = [self.other_plan[expression]] if expression in self.other_plan else []
            entries.append([expression, answer, *other])
        lines = (json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + "\n" for entry in entries)
        path.write_text("".join(lines), encoding="utf-8")

    def verdict(self, expression, ours):
        hives = self.answers[expression]
        if isinstance(ours, str) and isinstance(hives, str):
            return Verdict.BOTH_FAIL
        if ours == hives:
            return Verdict.SAME
        if ours == self.other_plan.get(expression):
            return Verdict.OTHER_PLAN
        if isinstance(ours, str):
            return (
                Verdict.LIMIT if NANOSECONDS_REFUSAL in ours or CALENDAR_REFUSAL in ours else Verdict.REFUSED
            )
        if isinstance(hives, str) and not isinstance(self.other_plan.get(expression), list):
            return Verdict.ACCEPTED
        return Verdict.WRONG

    def describe(self, expression, ours):
        """The difference, with the inputs of the first few rows that show it."""
        hives = self.answers[expression]
        if isinstance(hives, str):
            hives = self.other_plan.get(expression, hives)
        if isinstance(ours, str) or isinstance(hives, str):
            return f"{expression}: {ours if isinstance(ours, str) else hives}"
        names = [column.split()[0] for column in self.samples.columns.split(", ")]
        used = [names.index(name) for name in re.findall(r"\b[abc]_[a-z]+\b", expression)]
        differences = {
            f"{[line.split(chr(1))[column] for column in used] or ''} Hive {hive!r}, ours {our!r}": None
            for line, hive, our in zip(self.samples.lines, hives, ours, strict=False)
            if hive != our
        }
        return f"{expression}: {'; '.join(list(differences)[:3])}"
