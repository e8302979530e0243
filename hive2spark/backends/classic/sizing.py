"""How much a query reads, and Spark's settings that follow from it."""

SMALL_INPUT_BYTES = 2**20
SHUFFLE_WIDTH = "spark.sql.shuffle.partitions"

_BYTES_PER_PARTITION = 32 * 2**20
_SPARKS_WIDTH = 200


def shuffle_width(size: int, cores: int) -> dict[str, str]:
    """Each task opens a file for each partition, even if Spark then reads them as a few."""
    width = cores * (2 + size // (cores * _BYTES_PER_PARTITION))
    return {SHUFFLE_WIDTH: str(width)} if width < _SPARKS_WIDTH else {}


def settings_for_size(size: int) -> dict[str, str]:
    """A small scan is one partition, so with these a whole query over small scans is a single task.

    Planning stages, broadcasting and compiling Java would each take longer than the work itself.
    """
    if size > SMALL_INPUT_BYTES:
        # Once a shuffle has shown that a side is this small in each task, a hash table spares sorting both.
        return {"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold": "64m"}
    return {
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.maxSinglePartitionBytes": str(2**62),
        SHUFFLE_WIDTH: "1",
    }
