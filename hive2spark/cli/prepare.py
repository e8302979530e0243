"""`hive2spark prepare`"""

from __future__ import annotations

import os
from collections.abc import Sequence

from hive2spark.caller import caller
from hive2spark.cli.options import Parser
from hive2spark.preparation import Preparation


def main(arguments: Sequence[str]) -> int:
    Parser("prepare").parse_args(arguments)
    preparation = Preparation.of(os.environ)
    preparation.make()
    print(f"Prepared {preparation.folder}", file=caller().out)
    return 0
