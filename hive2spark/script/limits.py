"""How large a script may be. docs/command-line.md states these."""

MAX_SCRIPT_BYTES = 256 * 2**20
MAX_STATEMENT_CHARACTERS = 16 * 2**20
"""After its variables are filled in."""
MAX_SOURCE_DEPTH = 32
MAX_VARIABLE_DEPTH = 1000
"""The most that `hive.variable.substitute.depth` can ask for."""
