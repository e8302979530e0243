"""The configuration that a Hive installation already has."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from hive2spark.errors import HiveError

_FOLDERS = (
    *(("HIVE_CONF_DIR", ""), ("HIVE_HOME", "conf"), ("SPARK_CONF_DIR", ""), ("SPARK_HOME", "conf")),
    *(("HADOOP_CONF_DIR", ""), ("YARN_CONF_DIR", "")),
)
_REFERENCE = re.compile(r"\$\{([^}$ ]+)\}")
_MAX_DEPTH = 20  # Hadoop's Configuration.MAX_SUBST
_MAX_VALUE = 2**20


def find_file(name: str, environment: Mapping[str, str]) -> Path | None:
    """The first file of this name in Hive's, Spark's or Hadoop's configuration folder."""
    paths = (
        Path(environment[variable], below, name) for variable, below in _FOLDERS if environment.get(variable)
    )
    return next((path for path in paths if path.is_file()), None)


def site_settings(environment: Mapping[str, str], system: Mapping[str, str]) -> dict[str, str]:
    """What hive-site.xml says. Its `spark.*` keys are for Hive on Spark's cluster, not for ours."""
    path = find_file("hive-site.xml", environment)
    if path is None:
        return {}
    try:
        properties = ElementTree.parse(path).iter("property")
    except (ElementTree.ParseError, OSError, ValueError) as error:
        raise HiveError(f"{path} can't be read: {error}") from None
    pairs = ((it.findtext("name", "").strip(), it.findtext("value", "").strip()) for it in properties)
    values = {name: value for name, value in pairs if name and value and not name.startswith("spark.")}
    known = {**values, **system, **{f"system:{name}": value for name, value in system.items()}}
    known |= {f"env{mark}{name}": value for name, value in environment.items() for mark in ".:"}
    return {name: _expanded(value, known) for name, value in values.items()}


def _expanded(value: str, known: Mapping[str, str]) -> str:
    for _ in range(_MAX_DEPTH):
        if len(value) < _MAX_VALUE:
            value = _REFERENCE.sub(lambda found: known.get(found[1], found[0]), value)
    return value
