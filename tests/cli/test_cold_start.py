"""Whole runs, each with a JVM of its own."""

import signal
import subprocess
from pathlib import Path

RETAIL = Path(__file__).parents[2] / "examples" / "retail"


def test_the_example_needs_no_set_up_and_leaves_no_trace(command):
    result = command("-S", "-d", f"retail={RETAIL}", "-f", RETAIL / "run.hql", LC_ALL="C")
    assert result == (0, (RETAIL / "expected.txt").read_text(encoding="utf-8"), "")
    assert list(command.folder.iterdir()) == []
    assert (command.home / "warehouse" / "retail_example.db" / "sales" / "day=2024-03-01").is_dir()
    assert command("recover")[::2] == (0, "")  # The metastore is free at once.


def test_hive_site_is_obeyed_and_sigterm_cancels_the_job(command, tmp_path):
    site = {
        "hive.metastore.warehouse.dir": "/user/hive/warehouse",
        "javax.jdo.option.ConnectionURL": f"jdbc:derby:{tmp_path}/db;create=true",
        "javax.jdo.option.ConnectionPassword": "hunter2",
    }
    properties = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in site.items())
    (tmp_path / "hive-site.xml").write_text(f"<configuration>{properties}</configuration>")
    script = """
        create table t (a int);
        !echo ready;
        select count(*) from (select 1) one
        lateral view explode(split(space(100000), ' ')) a as x
        lateral view explode(split(space(100000), ' ')) b as y
        lateral view explode(split(space(100000), ' ')) c as z where rand() < 0.5;
        !echo not reached
    """
    with command.start(
        "-S", "--map-path", f"/user/hive={tmp_path}/moved", "-e", script, HIVE_CONF_DIR=tmp_path
    ) as job:
        try:
            assert job.stdout.readline() == "ready\n"
            processes = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
            java = [line for line in processes.splitlines() if "hive2spark.log.level" in line]
            assert java and not [line for line in java if "hunter2" in line]
            code, _, err = command("-e", "show tables", HIVE_CONF_DIR=tmp_path)
            assert code == 1 and f"Another process is using the metastore at {tmp_path}/db" in err
        finally:
            job.send_signal(signal.SIGTERM)
        out, err = job.communicate()
    assert (job.returncode, out, err.splitlines()[0]) == (143, "", "FAILED: The statement was cancelled")
    assert (tmp_path / "moved" / "warehouse" / "t").is_dir()
