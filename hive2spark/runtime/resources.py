"""ADD JAR, FILE and ARCHIVE.

Spark refuses a second file of one name and ignores a changed one, so it is given copies that we control.
"""

from __future__ import annotations

import filecmp
import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from pyspark import SparkFiles

from hive2spark.catalog.formats import SERDE_JARS
from hive2spark.catalog.model import Resource
from hive2spark.errors import ExecutionError
from hive2spark.paths import Paths, split_location

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine


def add_resource(resource: Resource, engine: Engine) -> None:
    if resource.kind == "jar":
        _add_jar(resource.uri, engine)
    elif resource.kind == "file":
        _add_file(resource.uri, engine)
    else:
        _add_archive(resource.uri, engine)
    if resource not in engine.context.resources:
        engine.context.resources.append(resource)


def use_added_jars(engine: Engine) -> Any:
    """Let the calling thread's Java code see the added jars, and give their class loader."""
    loader = engine.spark._jsparkSession.sharedState().jarClassLoader()
    engine.jvm.java.lang.Thread.currentThread().setContextClassLoader(loader)
    engine.hadoop_conf.setClassLoader(loader)
    return loader


def _add_jar(uri: str, engine: Engine) -> None:
    if not uri.lower().startswith("ivy:"):
        if SERDE_JARS.fullmatch(uri.rpartition("/")[2]) and not _exists(uri, engine):
            return
        uri = _staged_jar(uri, engine).as_uri()
    # The Hive session's own loader would start Spark's metastore client, which takes seconds.
    engine.jvm.org.apache.spark.sql.internal.SessionResourceLoader(engine.spark._jsparkSession).addJar(uri)
    use_added_jars(engine)


def _staged_jar(uri: str, engine: Engine) -> Path:
    """A copy named by its content."""
    with _fetched(uri, engine) as fetched:
        if fetched.is_dir():  # A folder of classes.
            fetched = Path(shutil.make_archive(str(fetched), "zip", fetched))
        staged = _spark_folder() / "_jars" / f"{hashlib.sha256(fetched.read_bytes()).hexdigest()[:32]}.jar"
        staged.parent.mkdir(exist_ok=True)
        return staged if staged.exists() else fetched.rename(staged)


def _add_file(uri: str, engine: Engine) -> None:
    """Put it in the folder where Spark runs TRANSFORM's scripts. Executors fetch it from there."""
    context = engine.spark.sparkContext
    with _fetched(uri, engine) as fetched:
        target = _spark_folder() / fetched.name
        if fetched.is_file() and target.is_file() and filecmp.cmp(fetched, target, shallow=False):
            return
        if target.is_dir():
            shutil.rmtree(target)
        for path in (fetched, *fetched.rglob("*")):
            path.chmod(0o755)
        fetched.replace(target)
    _forget(target.name, context.listFiles, context._jsc.sc().addedFiles())
    context.addFile(target.as_uri(), recursive=target.is_dir())


def _add_archive(uri: str, engine: Engine) -> None:
    """Spark unpacks it into a folder with the archive's name, or the name after `#`, as Hadoop does."""
    context = engine.spark.sparkContext
    uri, mark, alias = uri.partition("#")
    with _fetched(uri, engine) as fetched:
        staged = _spark_folder() / "_archives" / fetched.name
        staged.parent.mkdir(exist_ok=True)
        fetched.replace(staged)
    _forget(staged.name + mark + alias, context.listArchives, context._jsc.sc().addedArchives())
    context.addArchive(staged.as_uri() + mark + alias)


def _forget(name: str, known: Iterable[str], added: Any) -> None:
    """Make SparkContext take the name for new, so that executors fetch it again."""
    for key in known:
        if unquote(key).endswith(f"/{name}") and added.contains("default"):
            added.apply("default").remove(key)


@contextmanager
def _fetched(uri: str, engine: Engine) -> Iterator[Path]:
    """A local copy, on the same disk as Spark's files."""
    if not _exists(uri, engine):
        raise ExecutionError(f"{uri} does not exist")
    source = _hadoop_path(uri, engine)
    with tempfile.TemporaryDirectory(dir=_spark_folder()) as folder:
        copy = Path(folder) / source.getName()
        target = engine.jvm.org.apache.hadoop.fs.Path(f"file:{copy}")
        source.getFileSystem(engine.hadoop_conf).copyToLocalFile(False, source, target, True)
        yield copy


def _exists(uri: str, engine: Engine) -> bool:
    path = _hadoop_path(uri, engine)
    return bool(path.getFileSystem(engine.hadoop_conf).exists(path))


def _hadoop_path(uri: str, engine: Engine) -> Any:
    return engine.jvm.org.apache.hadoop.fs.Path(_location(uri, engine.context.paths))


def _location(uri: str, paths: Paths) -> str:
    """With no scheme a resource is local, whatever the default file system (ResourceDownloader)."""
    mapped = paths.mapped(uri)
    return paths.resolve(uri) if split_location(mapped)[0] else paths.local(mapped)


def _spark_folder() -> Path:
    return Path(SparkFiles.getRootDirectory())
