"""Values as text, in each of Hive's ways but CAST."""

from hive2spark.compiler.ir.expressions import Call, Expression
from hive2spark.compiler.ir.nesting import each_leaf
from hive2spark.hive.types.model import STRING, CharType, is_nested

UNPADDED, MASKED = "unpadded_char", "masked_char"
"""The operations whose char holds their argument as it is, until a job or a file pads it."""


def serde_text(value: Expression) -> Expression:
    """A primitive as LazySimpleSerDe writes it, but with binary as it is. NULL stays NULL."""
    if isinstance(value, Call) and value.name in (UNPADDED, MASKED):
        return value.arguments[0]
    name = "pad_char" if isinstance(value.type, CharType) else "serde_text"
    return value if value.type == STRING else Call(STRING, name, (value,))


def json_text(value: Expression) -> Expression:
    """The value in Hive's JSON (SerDeUtils.buildJSONString), in which a map's keys need not be strings."""
    return Call(STRING, "json_text", (value,))


def row_text(value: Expression) -> Expression:
    """A field as DelimitedJSONSerDe writes it, for the user or for a script. NULL stays NULL."""
    if is_nested(value.type):
        return Call(STRING, "unless_null", (value, json_text(value)))
    return serde_text(value)


def pad_chars(value: Expression) -> Expression:
    """The value as a DataFrame shows it and as a SerDe is given it: with its chars padded."""
    return each_leaf(value, lambda it: isinstance(it, CharType), lambda it: Call(it.type, "pad_char", (it,)))


def valid_text(text: Expression) -> Expression:
    """The text as it comes back from a Java string: valid UTF-8."""
    return Call(text.type, "as_java_reads", (text,))
