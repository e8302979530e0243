"""Stand-ins for what a check doesn't have: the values of variables, and the classes of Java functions."""

import re
from collections.abc import Iterator

from hive2spark.hive.catalog.model import JavaFunction, Table
from hive2spark.hive.types.model import STRING, Field
from hive2spark.plan.functions import SparkFunction
from hive2spark.plan.queries import Query
from hive2spark.script.positions import Edit, Passage

_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_STRING_OR_VARIABLE = re.compile(
    rf"""--[^\n]*|(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|{_VARIABLE.pattern}""", re.S
)
_PATH_COMES = re.compile(r"\b(?:location|inpath|directory|to|from|jar|file)\s*\Z", re.I)
_NAME_COMES = re.compile(
    r"(?:\b(?:use|table|view|from|join|into|exists|database|schema|like)\s+|[\w.`])\Z", re.I
)
_LOOK_BACK = 40


def unknown_variables(text: str) -> list[str]:
    tokens = (token[0] for token in _STRING_OR_VARIABLE.finditer(text) if not token[0].startswith("--"))
    return list(dict.fromkeys(name for token in tokens for name in _VARIABLE.findall(token)))


def has_bare_variable(text: str) -> bool:
    return any(token[2] for token in _STRING_OR_VARIABLE.finditer(text))


def readings(statement: Passage) -> Iterator[Passage]:
    """The statement with likely values: first dates in strings, then numbers, then nothing."""
    seen = set()
    for in_string, bare in (("2000-01-01", "1"), ("1", "1"), ("2000-01-01", "")):
        reading = statement.edited(_stand_ins(statement.text, in_string, bare))
        if reading.text not in seen:
            seen.add(reading.text)
            yield reading


def _stand_ins(text: str, in_string: str, bare: str) -> Iterator[Edit]:
    """A variable in a name stands for its own name, so that scripts agree on it. One in a path stays."""
    for token in _STRING_OR_VARIABLE.finditer(text):
        before = (text, max(token.start() - _LOOK_BACK, 0), token.start())
        if token["string"] and not _PATH_COMES.search(*before):
            yield from (Edit(*it.span(), in_string) for it in _VARIABLE.finditer(text, *token.span()))
        elif token[2]:
            in_name = _NAME_COMES.search(*before) or re.match(r"[\w.]", text[token.end() : token.end() + 1])
            yield Edit(*token.span(), re.sub(r"\W", "_", token[2].rpartition(":")[2]) if in_name else bare)


class GuessingHost:
    """Takes each Java function for a scalar that gives a string, and each computed constant for 1."""

    def __init__(self) -> None:
        self.guessed: list[JavaFunction] = []

    def spark_view(self, database: str | None, name: str) -> Table | None:
        return None

    def spark_function(self, name: str) -> SparkFunction | None:
        return None

    def java_function_kind(self, function: JavaFunction) -> str:
        self.guessed.append(function)
        return "scalar"

    def function_result(self, name: str, call: Query) -> tuple[Field, ...]:
        return (Field("result", STRING),)

    def constant_text(self, constant: Query) -> str | None:
        return "1"

    def statistics(self, scan: Query) -> None:
        return None
