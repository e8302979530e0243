"""Seeded expressions: casts and operators on every pair of types, every function, and small queries."""

import itertools
import random
import re
from collections import defaultdict

from hive2spark.udfs.registry import FUNCTIONS, Kind
from tests.oracle.shapes import GROWING, UNREPEATABLE, shapes_of
from tests.oracle.values import COPIES, POOLS, TYPED, literal

_SHARE_OF_ERRORS = 0.03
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
_ANY_TYPED = re.compile(rf"\{{({'|'.join(TYPED)}|prose)\}}")
_INEXACT = re.compile(r"`pow")
_BY_ROW = "PARTITION BY a_boolean ORDER BY n"
_FRAMES = ["", "ROWS 2 PRECEDING", "RANGE BETWEEN 5 PRECEDING AND 3 FOLLOWING"]
_QUERIES_OF_PAIRS = [
    "SELECT l.n * 100 + r.n x FROM keyed l JOIN keyed r ON l.{0} = r.{1}",
    "SELECT {0} x FROM keyed UNION ALL SELECT {1} x FROM keyed",
    "SELECT n x FROM keyed l WHERE l.{0} IN (SELECT {1} FROM keyed)",
]
_QUERIES = [
    "SELECT DISTINCT {0} x FROM keyed",
    "SELECT count(*) x FROM keyed GROUP BY {0}",
    "SELECT n x, {0} y FROM keyed ORDER BY y DESC, x LIMIT 20",
    "SELECT l.n x FROM keyed l LEFT JOIN keyed r ON l.{0} <=> r.{0} AND r.n < 9 WHERE r.n IS NULL",
]
_TABLE_FUNCTIONS = {
    "explode(a_strings)": "v",
    "explode(a_lookup)": "k, v",
    "posexplode(a_ints)": "k, v",
    "inline(array(struct(a_int, a_money), struct(b_int, b_money)))": "k, v",
    "stack(2, a_int, a_char, b_int)": "k, v",
    "json_tuple(a_json, 'a', 'b')": "k, v",
    "parse_url_tuple(a_url, 'HOST', 'QUERY:k')": "k, v",
    "replicate_rows(cast(abs(a_count) as bigint), a_prose)": "k, v",
}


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
    return _calls(Kind.SCALAR)


def aggregates():
    distinct = [f"{name}(DISTINCT {{{pool}}})" for name in ("count", "sum", "avg") for pool in TYPED]
    return _calls(Kind.AGGREGATE) + distinct


def windows():
    totals = [f"{name}({{{pool}}})" for name in ("sum", "avg", "min", "max", "count") for pool in TYPED]
    among_ties = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()", "count({int})"]
    return [
        *(f"{call} OVER ({_BY_ROW})" for call in _calls(Kind.WINDOW)),
        *(f"{call} OVER ({_BY_ROW} {frame})" for call in totals for frame in _FRAMES),
        *(f"{call} OVER (ORDER BY a_{pool})" for call in among_ties for pool in TYPED),
    ]


def queries():
    """Each has one column, x."""
    return [
        *(form.format(f"a_{a}", f"b_{b}") for form in _QUERIES_OF_PAIRS for a in TYPED for b in TYPED),
        *(form.format(f"a_{name}") for form in _QUERIES for name in TYPED),
        *(
            f"SELECT array({columns}) x FROM samples LATERAL VIEW {outer}{call} t AS {columns}"
            for call, columns in _TABLE_FUNCTIONS.items()
            for outer in ("", "OUTER ")
        ),
    ]


def compositions():
    """An operand with a star may be any expression of its type."""
    marked = [_ANY_TYPED.sub(r"{\1*}", template) for template in casts() * 4 + operators() + functions() * 2]
    return [template for template in marked if "*}" in template]


def _calls(kind):
    templates = []
    for name, function in sorted(FUNCTIONS.items()):
        if function.kind is kind and re.match(r"\w+\(", function.signature) and name not in UNREPEATABLE:
            any_type = [] if name in GROWING else [f"{{{pool}}}" for pool in TYPED]
            single = "," not in function.signature.partition("[")[0] and "()" not in function.signature
            templates += [f"`{name}`({shape})" for shape in shapes_of(name) + (any_type if single else [])]
    return templates


AREAS = {
    area.__name__: area for area in (casts, operators, functions, compositions, aggregates, windows, queries)
}


def expressions(areas, count, seed, type_of, only=""):
    """Up to `count` expressions. Given room, every template comes on columns, and then again with literals.

    `type_of` gives None for what hive2spark doesn't compile. Only some of those are kept, since each takes a
    query of its own in Hive.
    """
    chance = random.Random(seed)
    templates = [template for area in areas for template in AREAS[area]() if re.search(only, template)]
    operands = _operands(chance, type_of) if "compositions" in areas else {}
    found = {}
    shares_of_literals = [0] if count >= len(templates) else [0, 0.5, 1, 1]
    for _ in range(_MOST_PASSES):
        for template in chance.sample(templates, len(templates)):
            if len(found) == count:
                break
            expression = _filled(template, chance.choice(shares_of_literals), chance, operands)
            if chance.random() < _SHARE_OF_ERRORS or type_of(expression):
                found[expression] = None
        shares_of_literals = [0.5, 1]
    return list(found)


def _operands(chance, type_of):
    """Expressions to put inside others, by the kind of their type."""
    found = defaultdict(list)
    for template in casts() * 2 + chance.sample(operators(), 1000) + chance.sample(functions(), 1500):
        expression = _filled(template, chance.choice([0, 0.5, 1]), chance)
        if not _INEXACT.search(expression) and (type_ := type_of(expression)):
            found[_kind(type_)].append(f"({expression})")
    return found


def _kind(type_):
    return type_.partition("(")[0]


def _filled(template, share_of_literals, chance, operands=None):
    copies = itertools.cycle(chance.sample(COPIES, len(COPIES)))
    nested = chance.randrange(template.count("*}") or 1)
    starred = itertools.count()

    def operand(found):
        name = found[1]
        if found[2] and next(starred) == nested:
            return chance.choice(operands[_kind(POOLS[name].type)])
        return literal(name, chance) if chance.random() < share_of_literals else f"{next(copies)}_{name}"

    return re.sub(r"\{(\w+)(\*?)\}", operand, template)
