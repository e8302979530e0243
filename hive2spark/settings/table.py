"""Every SET key that does something here, and the common ones that don't. docs/settings.md comes from this.

A key that is missing here does nothing. Defaults are those of Hive 2.3's HiveConf and of Hadoop.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Effect(Enum):
    HONOURED = "Keys that act as in Hive"
    MAPPED = "Tuning keys that map to Spark's"
    AT_START = "Keys that are read when Spark starts"
    FIXED = "Keys whose other values are refused"
    NONE = "Keys that do nothing"


@dataclass(frozen=True)
class Key:
    name: str
    default: str | None
    effect: Effect
    note: str


def _keys(effect: Effect, *rows: tuple[str, str | None, str]) -> dict[str, Key]:
    return {name: Key(name, default, effect, note) for name, default, note in rows}


_SERDES = "org.apache.hadoop.hive.serde2"
_LAZY_SIMPLE = f"{_SERDES}.lazy.LazySimpleSerDe"
_EXEC = "org.apache.hadoop.hive.ql.exec"
_OUTPUT = "mapreduce.output.fileoutputformat"
_INPUT = "mapreduce.input.fileinputformat"

_HONOURED = _keys(
    Effect.HONOURED,
    ("hive.cli.errors.ignore", "false", "Go on after a failed statement."),
    ("hive.cli.print.current.db", "false", "Show the database in the shell's prompt."),
    ("hive.cli.print.header", "false", "Print the columns' names before the rows."),
    ("hive.cli.prompt", "hive", "The shell's prompt."),
    ("hive.session.silent", "false", "The same as `-S`."),
    ("hive.variable.substitute", "true", "Fill in `${...}`."),
    ("hive.variable.substitute.depth", "40", "How deeply variables may nest."),
    ("serialization.null.format", None, "What a query prints for NULL."),
    ("hive.default.fileformat", "TextFile", "The format of a table with no STORED AS."),
    ("hive.default.fileformat.managed", "none", "The same, for managed tables only."),
    ("hive.default.rcfile.serde", f"{_SERDES}.columnar.LazyBinaryColumnarSerDe", "The SerDe of RCFILE."),
    ("hive.default.serde", _LAZY_SIMPLE, "The SerDe of a table with no ROW FORMAT."),
    ("hive.int.timestamp.conversion.in.seconds", "false", "An integer cast to a timestamp counts seconds."),
    ("fs.trash.interval", None, "Above 0, dropped and overwritten data goes to the trash."),
)

_MAPPED = _keys(
    Effect.MAPPED,
    ("mapreduce.job.reduces", "-1", "`spark.sql.shuffle.partitions`"),
    ("hive.exec.reducers.max", "1009", "A cap on `spark.sql.shuffle.partitions`."),
    (
        "hive.exec.reducers.bytes.per.reducer",
        "256000000",
        "`spark.sql.adaptive.advisoryPartitionSizeInBytes`",
    ),
    ("hive.auto.convert.join", "true", "`false` turns Spark's broadcast joins off."),
    ("hive.mapjoin.smalltable.filesize", "25000000", "`spark.sql.autoBroadcastJoinThreshold`, up to 64 MiB."),
    ("hive.auto.convert.join.noconditionaltask.size", "10000000", "The same."),
    (f"{_INPUT}.split.maxsize", "256000000", "`spark.sql.files.maxPartitionBytes`, from 16 MiB."),
)

_AT_START = _keys(
    Effect.AT_START,
    ("hive.metastore.uris", "", "A shared metastore. A script can't change it."),
    ("javax.jdo.option.ConnectionURL", None, "The metastore's database. A script can't change it."),
    ("hive.metastore.warehouse.dir", None, "Where new databases and tables go."),
    ("fs.defaultFS", None, "The file system of paths with no scheme. A script can't change it."),
    ("hive.exec.scratchdir", None, "Where temporary tables and large results go."),
    ("hive.root.logger", None, "`INFO,console` shows Spark's log."),
    ("hive.log.level", None, "The level for `hive.root.logger=console`."),
    ("mapreduce.job.name", None, "`spark.app.name`"),
    ("mapreduce.job.queuename", "default", "`spark.yarn.queue`"),
    ("tez.queue.name", None, "`spark.yarn.queue`"),
)

# Each note completes "It would ...".
_FIXED = _keys(
    Effect.FIXED,
    (
        "hive.security.authorization.enabled",
        "false",
        "ask for Hive's authorization, which isn't enforced here",
    ),
    ("hive.compat", "0.12", "change the type of integer division"),
    ("hive.ddl.output.format", "text", "print SHOW and DESCRIBE as JSON"),
    ("hive.exec.rowoffset", "false", "add the column ROW__OFFSET__INSIDE__BLOCK"),
    ("hive.fetch.output.serde", f"{_SERDES}.DelimitedJSONSerDe", "print rows in another form"),
    ("hive.test.mode", "false", "sample the inputs and rename the outputs"),
)

_NONE = _keys(
    Effect.NONE,
    ("hive.execution.engine", "mr", "Spark is the engine."),
    ("hive.cbo.enable", "true", "Spark plans the query."),
    ("hive.optimize.ppd", "true", "Spark plans the query."),
    ("hive.optimize.skewjoin", "false", "Spark splits skewed joins by itself."),
    ("hive.groupby.skewindata", "false", "Spark always aggregates before it shuffles."),
    ("hive.map.aggr", "true", "Spark always aggregates before it shuffles."),
    ("hive.exec.parallel", "false", "Spark runs independent stages at once."),
    ("hive.exec.parallel.thread.number", "8", "Spark runs independent stages at once."),
    ("hive.exec.compress.intermediate", "false", "Spark compresses its shuffles."),
    ("mapreduce.map.output.compress", "false", "Spark compresses its shuffles."),
    ("hive.exec.mode.local.auto", "false", "Spark's master decides where tasks run."),
    ("hive.fetch.task.conversion", "more", "Every query is a Spark job."),
    ("hive.vectorized.execution.enabled", "false", "Spark chooses its readers."),
    ("hive.input.format", "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat", "Spark groups the files."),
    ("hive.enforce.bucketing", None, "Always on, as in Hive 2."),
    ("hive.enforce.sorting", None, "Always on, as in Hive 2."),
    ("hive.exec.pre.hooks", "", "Hooks need Hive's own plans."),
    ("hive.exec.post.hooks", "", "Hooks need Hive's own plans."),
)

KEYS = _HONOURED | _MAPPED | _AT_START | _FIXED | _NONE
