"""A script's statements, as their author meant them.

CliDriver counts quotes and nothing else, so it trips over a quote or a `;` in a comment. This splitter knows
comments, and agrees with it on every script that it doesn't trip over.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from hive2spark.script.commands import is_command
from hive2spark.script.positions import Edit, Passage, Script

_FILLER = re.compile(r"[\s;\x1a]+|--[^\n]*|/\*(?!\+).*?\*/", re.S)

_SQL_TOKEN = re.compile(
    r"""
      (?P<end> ; )
    | (?P<escaped> \\; )
    | (?P<comment_line> ^--[^\n]*\n? )
    | (?P<comment> --[^\n]* | /\*.*?(?:\*/|\Z) )
    | (?P<string> '[^'\\]*(?:\\.[^'\\]*)*'? | "[^"\\]*(?:\\.[^"\\]*)*"? )
    | `[^`\n]*`
    """,
    re.X | re.S | re.M,
)

# In `!ls --all /data/*` nothing is a comment, and in `set owner=O'Brien;` the quote opens no string.
_COMMAND_TOKEN = re.compile(
    r"""
      (?P<end> ; )
    | (?P<escaped> \\; )
    | (?P<comment_line> ^--[^\n]*\n? )
    | \\['"\\]
    | (?<=\s)--\s[^\n;]{0,1000}$
    | '(?![^'\n]*;[^'\n;]*$) [^'\\]*(?:\\.[^'\\]*)*'
    | "(?![^"\n]*;[^"\n;]*$) [^"\\]*(?:\\.[^"\\]*)*"
    """,
    re.X | re.S | re.M,
)

_COMMENT_LINE = re.compile(r"(?<=\n)--[^\n]*\n")
_BEELINE_COMMAND = re.compile(r"![^\n]*")
_UNDECODED = re.compile("[\ud800-\udfff]")


def split(script: Script) -> Iterator[Passage]:
    """Each statement, without its `;` and the comments before it."""
    return (statement for statement, _, _ in _statements(script))


def split_as_beeline(script: Script) -> Iterator[Passage]:
    """As `split`, but a `!` command ends with its line."""
    return (statement for statement, _, _ in _statements(script, beeline=True))


def split_by_line(script: Script) -> Iterator[list[Passage]]:
    """The statements, with those that follow on the same line kept together."""
    together: list[Passage] = []
    previous_end = 0
    for statement, start, end in _statements(script):
        if together and script.text.find("\n", previous_end, start) >= 0:
            yield together
            together = []
        together.append(statement)
        previous_end = end
    if together:
        yield together


def is_complete(text: str) -> bool:
    """Whether no statement is still waiting for its `;`."""
    script = Script.of(text)
    return all(end < len(script.text) for _, _, end in _statements(script))


def _statements(script: Script, *, beeline: bool = False) -> Iterator[tuple[Passage, int, int]]:
    """Each statement, where it starts, and where its `;` is."""
    text, position = script.text, 0
    while (start := _skip_filler(text, position)) < len(text):
        line = _BEELINE_COMMAND.match(text, start) if beeline else None
        end, edits = (line.end(), []) if line else _scan(text, start)
        length = len(text[start:end].rstrip())
        edits = [Edit(edit.start - start, edit.end - start, edit.replacement) for edit in edits]
        yield Passage.cut(script, start, start + length).edited(edits), start, end
        position = end


def _skip_filler(text: str, position: int) -> int:
    while found := _FILLER.match(text, position):
        position = found.end()
    return position


def _scan(text: str, start: int) -> tuple[int, list[Edit]]:
    """Where the statement ends, and what to change in it."""
    tokens = _COMMAND_TOKEN if is_command(text, start) else _SQL_TOKEN
    edits: list[Edit] = []
    for token in tokens.finditer(text, start):
        match token.lastgroup:
            case "end":
                return token.start(), edits
            case "escaped":
                edits.append(Edit(*token.span(), ";"))
            case "comment_line":
                edits.append(Edit(*token.span(), ""))
            case "comment":
                edits += (Edit(*byte.span(), "?") for byte in _UNDECODED.finditer(text, *token.span()))
            case "string":  # CliDriver.processReader drops these lines even from a string.
                edits += (Edit(*line.span(), "") for line in _COMMENT_LINE.finditer(text, *token.span()))
    return len(text), edits


def undecoded_offset(text: str) -> int | None:
    """Where the text has a byte that wasn't UTF-8."""
    found = _UNDECODED.search(text)
    return found.start() if found else None
