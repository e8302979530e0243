"""The `hive2spark` command."""

from __future__ import annotations

import io
import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module

from hive2spark.cli.subcommands import SUBCOMMANDS
from hive2spark.errors import HiveError
from hive2spark.settings.secrets import redact


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    subcommand = SUBCOMMANDS.get(arguments[0]) if arguments else None
    module, arguments = (
        (subcommand.module, arguments[1:]) if subcommand else ("hive2spark.cli.hive", arguments)
    )
    return run_command(lambda given: import_module(module).main(given), arguments)


def run_command(command: Callable[[Sequence[str]], int], arguments: Sequence[str]) -> int:
    """A process's whole work: every failure becomes a message and an exit code."""
    debug = "--debug" in arguments or "-debug" in arguments
    _prepare_process(debug)
    try:
        return command(arguments)
    except HiveError as error:
        print(error, file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more at exit.
        return 128 + signal.SIGPIPE
    except Exception as error:
        print(
            redact(traceback.format_exc() if debug else f"FAILED: {type(error).__name__}: {error}"),
            file=sys.stderr,
        )
        return 1
    finally:
        if gateway := sys.modules.get("hive2spark.runtime.gateway"):
            gateway.stop_jvm()


def _prepare_process(debug: bool) -> None:
    """Hive prints UTF-8 in any locale, and nothing of its libraries'."""
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    if not debug:
        logging.disable()
        warnings.simplefilter("ignore")
