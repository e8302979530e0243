"""SerDes that scripts take for granted but PySpark doesn't ship."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hive2spark.catalog.model import Resource, Storage
from hive2spark.errors import ExecutionError
from hive2spark.runtime import jvm
from hive2spark.runtime.jars import fetch_jar
from hive2spark.runtime.resources import add_resource, use_added_jars

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine

_ARTIFACTS = {
    "org.apache.hive.hcatalog.": "org.apache.hive.hcatalog:hive-hcatalog-core:2.3.10",
    "org.apache.hadoop.hive.contrib.": "org.apache.hive:hive-contrib:2.3.9",
    "org.openx.data.": "io.starburst.openx.data:json-serde:1.3.9-e.12:jar-with-dependencies",
}


def make_available(class_name: str, engine: Engine) -> None:
    """Put the class on the class path, unless Spark or one of the user's jars has it."""
    use_added_jars(engine)
    if jvm.scala_object("org.apache.spark.util.Utils").classIsLoadable(class_name):
        return
    artifact = next((it for package, it in _ARTIFACTS.items() if class_name.startswith(package)), None)
    if artifact is None:
        raise ExecutionError(f"Class {class_name} not found", hint="Add the jar that holds it with ADD JAR.")
    add_resource(Resource("jar", f"file:{fetch_jar(artifact)}"), engine)


def serde_for_writing(storage: Storage, engine: Engine) -> str:
    assert storage.serde is not None
    make_available(storage.serde, engine)
    return storage.serde
