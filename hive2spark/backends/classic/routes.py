"""Numbers that Spark's hash partitioning sends to tasks of our choosing."""

from __future__ import annotations

from itertools import count

_WORD = 2**32


def route_sql(task: str, tasks: int) -> str:
    """Spark SQL for a number that goes to the task whose own number is the Spark SQL `task`."""
    return f"array({', '.join(map(str, _routes(tasks)))})[{task}]"


def _routes(tasks: int) -> list[int]:
    """For each task, a number that Spark's hash partitioning sends to it."""
    found: dict[int, int] = {}
    numbers = count()
    while len(found) < tasks:
        found.setdefault(_spark_hash(number := next(numbers)) % tasks, number)
    return [found[task] for task in range(tasks)]


def _spark_hash(number: int) -> int:
    """MurmurHash3 of an int with the seed 42. Spark's own bucketed files depend on it, so it can't change."""
    mixed = _rotated(number * 0xCC9E2D51, 15) * 0x1B873593 % _WORD
    state = (_rotated(42 ^ mixed, 13) * 5 + 0xE6546B64) % _WORD ^ 4
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor % _WORD
    return state - _WORD if state >= _WORD // 2 else state


def _rotated(word: int, bits: int) -> int:
    word %= _WORD
    return (word << bits | word >> 32 - bits) % _WORD
