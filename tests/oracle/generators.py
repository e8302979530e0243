"""Seeded expressions: casts and operators on every pair of types, and every scalar function."""

import itertools
import random
import re

from hive2spark.udfs.registry import FUNCTIONS, Kind
from tests.oracle.shapes import GROWING, UNREPEATABLE, shapes_of
from tests.oracle.values import COPIES, TYPED, literal

_SHARE_OF_ERRORS = 0.1
_MOST_PASSES = 50
_TARGETS = [*(source.type for source in TYPED.values()), "decimal(3,1)", "char(2)", "varchar(3)"]
# Some of their values are refused as timestamps, which would hide the rest. "epoch" and "seconds" stand in.
_VAST = ("bigint", "float", "double", "fine", "huge")
_UNARY = ["- {0}", "+ {0}", "~ {0}", "NOT {0}", "{0} IS NULL", "array({0})", "named_struct('f', {0})"]
_BINARY = [
    *(f"{{0}} {symbol} {{1}}" for symbol in ("+", "-", "*", "/", "%", "&", "^", "=", "<>", "<", ">=", "<=>")),
    *("pmod({0}, {1})", "nvl({0}, {1})", "nullif({0}, {1})", "greatest({0}, {1})", "least({0}, {1}, {0})"),
    "{0} BETWEEN {1} AND {1}",
    "{0} NOT BETWEEN {1} AND {0}",
    "{0} IN ({1}, {1})",
    "if(a_boolean, {0}, {1})",
    "CASE {0} WHEN {1} THEN 'same' ELSE 'other' END",
    "CASE WHEN a_boolean THEN {0} WHEN b_boolean THEN {1} END",
]
_MONTHS, _SPAN = "interval_year_month({months})", "interval_day_time({span})"
_OTHERS = [
    *(
        f"cast({{{name}}} as {type_})"
        for name in ("moment", "sentinel", "epoch", "seconds")
        for type_ in ("date", "timestamp")
    ),
    *(f"{{{name}}} {symbol} {{moment}}" for name in ("date", "timestamp") for symbol in ("=", "<", "<=>")),
    *(
        f"{time} {sign} {interval}"
        for time in ("{date}", "{timestamp}", _MONTHS, _SPAN)
        for sign in ("+", "-", "<")
        for interval in (_MONTHS, _SPAN)
    ),
    *(f"interval ({{count}}) {unit}" for unit in ("year", "month", "day", "hour", "minute", "second")),
    *(f"{{{name}}} LIKE {{like}}" for name in ("string", "prose", "char", "int", "date")),
    *(f"{{{name}}} RLIKE {{regex}}" for name in ("string", "prose", "char", "int")),
    *(_MONTHS, _SPAN, f"- {_MONTHS}", f"- {_SPAN}", f"concat({_SPAN}, '')", f"cast({_MONTHS} as varchar(9))"),
    *(
        "cast(cast({moment} as timestamp) as bigint)",
        "cast(cast({sentinel} as timestamp) as double)",
        "{bigint} div 7",
        "{int} div {tinyint}",
        "{int} | {bigint}",
    ),
    *("{boolean} AND {boolean}", "{boolean} OR {boolean} OR NOT {boolean}", "{int} IN (1, NULL, 7)"),
    *("{ints}[{count}]", "{lookup}[{needle}]", "{lookup}[{count}]", "{record}.c", "{record}.n", "{record}"),
    *("{strings}", "{lookup}", "coalesce({ints}, array(1))", "({int}, {char}) IN ((1, 'a'), (7, '7'))"),
]


def casts():
    pairs = itertools.product(TYPED, _TARGETS)
    return [
        f"cast({{{name}}} as {target})"
        for name, target in pairs
        if target != "timestamp" or name not in _VAST
    ]


def operators():
    names = [f"{{{name}}}" for name in TYPED]
    pairs = list(itertools.product(names, repeat=2))
    return [
        *(form.format(name) for form in _UNARY for name in names),
        *(form.format(*pair) for form in _BINARY for pair in pairs),
        *_OTHERS * 4,
    ]


def functions():
    templates = []
    for name, function in sorted(FUNCTIONS.items()):
        if (
            function.kind is Kind.SCALAR
            and re.match(r"\w+\(", function.signature)
            and name not in UNREPEATABLE
        ):
            any_type = [] if name in GROWING else [f"{{{pool}}}" for pool in TYPED]
            single = "," not in function.signature.partition("[")[0] and "()" not in function.signature
            templates += [f"`{name}`({shape})" for shape in shapes_of(name) + (any_type if single else [])]
    return templates


AREAS = {"casts": casts, "operators": operators, "functions": functions}


def expressions(areas, count, seed, compiles, only=""):
    """Up to `count` expressions. Given room, every template comes on columns, and then again with literals.

    Of those that hive2spark doesn't compile only some are kept: each takes a query of its own in Hive.
    """
    chance = random.Random(seed)
    templates = [template for area in areas for template in AREAS[area]() if re.search(only, template)]
    found = {}
    shares_of_literals = [0] if count >= len(templates) else [0, 0.5, 1, 1]
    for _ in range(_MOST_PASSES):
        for template in chance.sample(templates, len(templates)):
            if len(found) == count:
                break
            expression = _filled(template, chance.choice(shares_of_literals), chance)
            if chance.random() < _SHARE_OF_ERRORS or compiles(expression):
                found[expression] = None
        shares_of_literals = [0.5, 1]
    return list(found)


def _filled(template, share_of_literals, chance):
    copies = itertools.cycle(chance.sample(COPIES, len(COPIES)))

    def operand(found):
        if chance.random() < share_of_literals:
            return literal(found[1], chance)
        return f"{next(copies)}_{found[1]}"

    return re.sub(r"\{(\w+)\}", operand, template)
