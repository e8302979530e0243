"""The arguments that each scalar function is meant for.

A shape is the text between the brackets, with a pool's name in braces. A function that is not listed is
still tried with a value of every type.
"""

_NUMBERS = ["{double}", "{money}", "{int}", "{string}", "{float}", "{fine}", "{bigint}"]
_TIMES = ["{moment}", "{date}", "{timestamp}"]
_TEXTS = ["{prose}", "{char}", "{varchar}"]


def _each(firsts, *rests):
    return [first + rest for first in firsts for rest in rests]


_SHAPES = {
    "round bround": _each(_NUMBERS, "", ", 0", ", 1", ", 3", ", -1", ", -2"),
    "log pow power": ["{double}, {double}", "{int}, {count}", "{money}, {money}", "{string}, {count}"],
    "shiftleft shiftright shiftrightunsigned": _each(["{tinyint}", "{int}", "{bigint}"], ", {count}"),
    "conv": ["{string}, {radix}, {radix}", "{bigint}, 10, {radix}", "{encoded}, 16, 10"],
    "factorial space": ["{count}"],
    "format_number": _each(_NUMBERS, ", 0", ", 2", ", '#,##0.0#'"),
    "width_bucket": ["{double}, 0, 10, 5", "{int}, 100, 0, 4", "{money}, 0, 200, 7"],
    "e pi current_database": [""],
    "upper lower ucase lcase initcap trim ltrim rtrim reverse length"
    " char_length character_length octet_length"
    " ascii soundex md5 sha sha1 crc32 hex sentences mask mask_hash str_to_map": _TEXTS,
    "concat": [
        "{prose}, {prose}",
        "{char}, {char}",
        "{varchar}, {char}",
        "{binary}, {binary}",
        "{money}, {boolean}",
    ],
    "concat_ws": ["{needle}, {prose}, {char}", "',', {strings}", "{needle}, {strings}, {prose}"],
    "substr substring": _each([*_TEXTS, "{binary}", "{int}", "{date}"], ", {count}", ", {count}, {count}"),
    "substring_index": _each(_TEXTS, ", {needle}, {count}"),
    "instr levenshtein": _each(_TEXTS, ", {needle}"),
    "locate": ["{needle}, {prose}", "{needle}, {prose}, {count}", "{int}, {char}"],
    "find_in_set": ["{needle}, {prose}"],
    "lpad rpad": _each([*_TEXTS, "{int}"], ", {count}, {needle}", ", 6, '0'"),
    "repeat": _each(_TEXTS, ", {count}"),
    "replace translate": _each(_TEXTS, ", {needle}, {needle}"),
    "split": _each(_TEXTS, ", {regex}", ", ','"),
    "regexp_replace": _each(_TEXTS, ", {regex}, {needle}", ", '(a)', '<$1>'"),
    "regexp_extract": ["{prose}, {regex}, 0", "{prose}, '(a)(b)?', 2", "{char}, '([0-9]+)'"],
    "str_to_map": ["{prose}, ',', ':'", "{prose}, ' '"],
    "elt": ["{count}, {prose}, {int}, {char}"],
    "field": ["{needle}, {needle}, {prose}", "{int}, {int}, {tinyint}"],
    "printf": [
        "'%s-%d', {prose}, {int}",
        "'%8.2f', {double}",
        "'%s %s', {money}, {date}",
        "'%05d', {bigint}",
    ],
    "unhex unbase64": ["{encoded}"],
    "encode": _each(_TEXTS, ", 'UTF-8'", ", 'UTF-16BE'", ", 'US-ASCII'"),
    "decode": _each(["{binary}"], ", 'UTF-8'", ", 'ISO-8859-1'"),
    "sha2": _each(["{prose}", "{binary}"], ", 256", ", 0", ", 512", ", 7"),
    "aes_encrypt": _each(["{prose}", "{binary}"], ", '1234567890123456'", ", 'short'"),
    "aes_decrypt": ["aes_encrypt({prose}, '1234567890123456'), '1234567890123456'"],
    "mask_first_n mask_last_n mask_show_first_n mask_show_last_n": _each([*_TEXTS, "{int}"], ", 2"),
    "get_json_object": ["{json}, {path}"] * 3,
    "parse_url": ["{url}, {part}", "{url}, 'QUERY', 'k'"],
    "xpath xpath_string xpath_boolean xpath_short xpath_int xpath_long"
    " xpath_float xpath_double xpath_number": [
        "{xml}, 'a/b'",
        "{xml}, {xpath}",
    ],
    "year quarter month day dayofmonth dayofweek weekofyear hour minute second to_date last_day"
    " unix_timestamp to_unix_timestamp floor_year floor_quarter floor_month floor_week floor_day floor_hour"
    " floor_minute floor_second": _TIMES,
    "unix_timestamp to_unix_timestamp date_format": _each(_TIMES, ", {format}", ", 'yyyy-MM-dd'"),
    "from_unixtime": ["{epoch}", "{epoch}, {format}", "{int}, 'yyyyMMdd'"],
    "date_add date_sub add_months": _each(_TIMES, ", {count}", ", {tinyint}"),
    "datediff months_between": _each(_TIMES, ", {moment}", ", {date}", ", {timestamp}"),
    "next_day": _each(_TIMES, ", {weekday}"),
    "trunc": [*_each(_TIMES, ", {unit}", ", 'MM'"), "{double}, 1", "{money}, -1"],
    "from_utc_timestamp to_utc_timestamp": _each([*_TIMES, "{epoch}", "{seconds}"], ", {zone}"),
    "array struct hash": [
        "{int}, {double}",
        "{char}, {string}",
        "{money}, {fine}",
        "{ints}, {ints}",
        "{record}",
    ],
    "named_struct": ["'a', {money}, 'B', {char}", "'x', {lookup}, 'y', {binary}"],
    "map": ["'k', {int}, 'j', {double}", "{count}, {date}", "{needle}, 1, {needle}, 2"],
    "create_union": ["0, {int}, {prose}", "1, {int}, {timestamp}"],
    "size hash": ["{ints}", "{strings}", "{lookup}"],
    "sort_array": ["{ints}", "{strings}"],
    "map_keys map_values": ["{lookup}"],
    "array_contains": ["{ints}, {count}", "{strings}, {needle}"],
    "reflect java_method": ["'java.lang.Math', 'abs', {int}", "'java.lang.String', 'valueOf', {double}"],
    "reflect2": ["{prose}, 'length'", "{int}, 'toString'"],
    "corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx"
    " regr_sxy regr_syy": _each(["{tinyint}", "{money}", "{int}"], ", {smallint}", ", {money}", ", {count}"),
    "percentile": _each(["{tinyint}", "{int}", "{bigint}"], ", 0.5", ", 0", ", array(0.1, 0.75, 1)"),
    "percentile_approx": _each(["{tinyint}", "{money}"], ", 0.5", ", array(0.1, 0.75)", ", 0.3, 5"),
    "histogram_numeric": ["{tinyint}, 3", "{money}, 20"],
    "lag lead": ["{int}, 2", "{char}, 1, 'x'", "{money}, 3, 0", "{double}, 1, {int}", "{date}, 0"],
    "first_value last_value": ["{int}, true", "{char}, true", "{money}, false"],
    "ntile": ["1", "3", "100"],
    "row_number": [""],
}

UNREPEATABLE = {
    *("rand", "uuid", "current_date", "current_timestamp", "current_user", "logged_in_user", "version"),
    *("in_file", "assert_true", "grouping", "extract_union", "internal_interval"),
}
"""These depend on the time, the machine or the query round them."""
GROWING = {"space", "repeat"}
"""With a value of any type these might fill the memory."""


def shapes_of(name):
    return [shape for names, shapes in _SHAPES.items() if name in names.split() for shape in shapes]
