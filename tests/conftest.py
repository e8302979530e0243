"""One Spark for the whole run, and a fresh database for each test."""

import itertools
import os
import sys
import time

import pytest
from platformdirs import user_cache_path

# A zone with daylight saving shows faults that UTC hides. The JVM inherits it.
os.environ["TZ"] = "America/Los_Angeles"
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ.setdefault("HIVE2SPARK_JARS", str(user_cache_path("hive2spark") / "jars"))
os.environ["HIVE2SPARK_PREPARE"] = "false"  # No test leaves a process behind.
time.tzset()

_numbers = itertools.count()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from hive2spark import HiveSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HIVE2SPARK_HOME", str(tmp_path_factory.mktemp("home")))
        with HiveSession() as owner:
            yield owner.spark


@pytest.fixture
def hive(spark):
    from hive2spark import HiveSession

    with HiveSession(spark) as session:
        database = f"test_{next(_numbers)}"
        session.run(f"CREATE DATABASE {database}; USE {database}")
        yield session
