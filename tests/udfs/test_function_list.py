"""The page that lists the functions."""

import runpy
from pathlib import Path

GENERATOR = Path(__file__).parents[2] / "docs" / "make_functions.py"


def test_page_is_current():
    generator = runpy.run_path(str(GENERATOR))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run docs/make_functions.py"
