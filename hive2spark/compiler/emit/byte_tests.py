"""Templates that test a few bytes of the string `{0}`, in a tenth of the time of a regular expression.

They name `{0}` many times, so they are for a value that costs nothing to have again.
"""

from __future__ import annotations

DIGITS = ("0", "9")


def bytes_at(position: int, count: int = 1) -> str:
    """From 1, or from the end if negative. Of a string, `substring` would walk over each character."""
    return f"substring(CAST({{0}} AS BINARY), {position}, {count})"


def has(position: int, text: str) -> str:
    return f"{bytes_at(position, len(text))} = {binary(text)}"


def has_between(position: int, least: str, greatest: str) -> str:
    part = bytes_at(position, len(least))
    return f"{part} >= {binary(least)} AND {part} <= {binary(greatest)}"


def starts_between(least: str, above: str) -> str:
    return f"{{0}} >= '{least}' AND {{0}} < '{above}'"


def only_ascii(text: str) -> str:
    """For Spark 4. A stray byte counts as a character too, so the two lengths alone don't tell."""
    return f"is_valid_utf8({text}) AND length({text}) = octet_length({text})"


def binary(text: str) -> str:
    return f"X'{text.encode().hex()}'"
