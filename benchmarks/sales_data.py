"""The workloads' input: a star schema of sales, as text. The same rows every time."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from pathlib import Path

_CUSTOMERS = 200_000
_PRODUCTS = 1000
_SALES_FILES = 4

Pick = Callable[[int], int]


def make_data(folder: Path, rows: int) -> None:
    pick = random.Random(7).randrange
    readings = ["1950\t0\t1", "1950\t22\t1", "1950\t-11\t1", "1949\t111\t1", "1949\t78\t1"]
    _write(folder / "readings/part0", readings)
    _write(folder / "customers/part0", (_customer(i, pick) for i in range(_CUSTOMERS)))
    _write(
        folder / "products/part0", (f"p{i:05},category{pick(8)},brand{pick(60)}" for i in range(_PRODUCTS))
    )
    for part in range(_SALES_FILES):
        _write(folder / f"sales/part{part}", (_sale(i, pick) for i in range(part, rows, _SALES_FILES)))


def _customer(number: int, pick: Pick) -> str:
    gender = "MF"[pick(2)]
    born = f"{1950 + pick(55)}-{1 + pick(12):02}-{1 + pick(28):02}"
    return f"c{number:07},name{number},{gender},{born},region{pick(34)}"


def _sale(number: int, pick: Pick) -> str:
    stamp = f"2024-{1 + pick(4):02}-{1 + pick(28):02} {pick(24):02}:{pick(60):02}:{pick(60):02}"
    price = 1 + pick(1000) if pick(500) else "\\N"
    return (
        f"s{number:010},c{pick(_CUSTOMERS):07},p{pick(_PRODUCTS):05},{stamp},{price},region{pick(34)},"
        f"region{pick(34)},site{pick(5)},{pick(10**10)},carrier{pick(6)}"
    )


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
