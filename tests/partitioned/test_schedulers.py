import os
import subprocess
import sys

import pytest

SCRIPT = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from distributed import get_client
from curator.partitioned.schedulers import open_scheduler
from curator.errors import InputError
def refuse_input(name):
    raise InputError(f"{name} is empty.", "Fill it.")
with open_scheduler("local") as map_tasks:
    print(len(get_client().nthreads()))
    try:
        map_tasks(refuse_input, ["a", "b"])
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Only Linux has CPU affinity.")
def test_local_cluster_respects_cpu_affinity_and_logs_no_input_error():
    pytest.importorskip("distributed")
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert process.stdout == "1\na is empty. Fill it.\n", process.stderr
    assert "Traceback" not in process.stderr
