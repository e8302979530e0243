"""ADD JAR and ADD FILE: the client's files become artifacts of a session."""

from __future__ import annotations

from pathlib import Path

from pyspark.sql.connect.session import SparkSession

from hive2spark.catalog.formats import SERDE_JARS
from hive2spark.catalog.model import Resource
from hive2spark.errors import ExecutionError
from hive2spark.paths import Paths, split_location
from hive2spark.runtime.connect.failures import refusal


def send(resource: Resource, paths: Paths, spark: SparkSession) -> None:
    scheme, _, rest = split_location(resource.uri)
    path = Path(paths.current_folder, rest)
    is_local = scheme in ("", "file")
    if SERDE_JARS.fullmatch(path.name) and not (is_local and path.exists()):
        return
    if resource.kind == "archive" or not is_local or path.is_dir():
        raise refusal(
            f"ADD {resource.kind.upper()} {resource.uri}", "Only local files and jars can be added."
        )
    if not path.exists():
        raise ExecutionError(f"{resource.uri} does not exist")
    spark.addArtifacts(str(path), file=resource.kind == "file")
