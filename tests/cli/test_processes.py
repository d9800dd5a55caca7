"""The command line forks worker processes, which must change no result."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import curator

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
needs_two_cpus = pytest.mark.skipif(os.process_cpu_count() == 1, reason="One CPU needs no worker.")
PRELUDE = """
import multiprocessing, os, signal
from curator._utils import processes
processes.enable_forking()
processes.get_thread_count = lambda: 3
parent = os.getpid()
"""


def run_script(code):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def run_command(*arguments):
    command = [sys.executable, "-c", "from curator.cli import main; main()", *arguments]
    subprocess.run(command, check=True, capture_output=True)


def test_results_keep_their_order_and_shared_objects():
    process = run_script("""
shared = {"large": 1}
barrier = multiprocessing.Barrier(3)  # each process must take one of the first three items
def describe_item(index):
    if index < 3:
        barrier.wait(60)
    return index, os.getpid(), shared
results = processes.process_map(describe_item, range(7), 9, shared=[shared])
numbers, pids, objects = zip(*results)
print(numbers, len(set(pids)), all(value is shared for value in objects))
""")
    assert process.stdout == "(0, 1, 2, 3, 4, 5, 6) 3 True\n"


def test_items_of_a_killed_worker_are_repeated():
    process = run_script("""
reader, writer = os.pipe()
def compute_square(number):
    if os.getpid() != parent:
        os.write(writer, b"x" * 5)
        os.kill(os.getpid(), signal.SIGKILL)
    os.read(reader, 1)  # waits until a worker has taken an item
    return number**2
print(processes.process_map(compute_square, range(5), 9))
""")
    assert process.stdout == "[0, 1, 4, 9, 16]\n"


def test_more_items_than_batches_are_all_mapped():
    process = run_script("print(processes.process_map(str, range(700), 9))")
    assert process.stdout == f"{[str(number) for number in range(700)]}\n"


@pytest.mark.parametrize(("prepare", "runs_in_parent"), [("int", False), ("lambda: 1 / 0", True)])
def test_function_is_submitted_to_a_started_worker(prepare, runs_in_parent):
    process = run_script(f"""
with processes.start_worker({prepare}, []) as submit:
    print(submit(os.getpid)() == parent)
""")
    assert process.stdout == f"{runs_in_parent}\n"


def test_idle_worker_leaves_its_core_to_others():
    process = run_script("""
barrier = multiprocessing.Barrier(3)  # needs three processes besides the idle one
with processes.start_worker(int, []):
    print(sorted(processes.process_map(lambda _: barrier.wait(20), range(3))))
""")
    assert process.stdout == "[0, 1, 2]\n"


def test_mapped_function_is_freed_without_the_garbage_collector():
    process = run_script("""
import gc, weakref
gc.disable()
def compute_square(number):
    return number**2
reference = weakref.ref(compute_square)
processes.process_map(compute_square, range(5))
del compute_square
print(reference())
""")
    assert process.stdout == "None\n"


def test_exception_in_a_worker_reaches_the_caller():
    process = run_script("processes.process_map(lambda number: 1 / number, [1, 0, 2], 9)")
    assert process.returncode == 1
    assert process.stderr.count("ZeroDivisionError") == 1


def test_exception_is_that_of_the_first_failing_item():
    process = run_script("""
barrier = multiprocessing.Barrier(3)  # the parent has item 0, and then takes item 3
def convert_text(text):
    if text != "last" and not calls:
        calls.append(barrier.wait(60))
    if os.getpid() != parent:
        os.read(reader, 1)
    elif text == "last":
        os.write(writer, b"xx")
    return int(text)
calls, (reader, writer) = [], os.pipe()
processes.process_map(convert_text, ["0", "first", "2", "last"])
""")
    assert process.stderr.endswith("'first'\n")


def test_closed_output_is_not_reported_as_a_failed_check():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from curator.cli import main; main()", "formula", "Si"]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")


@needs_two_cpus
@pytest.mark.parametrize("anomalies", ["{}", "{detectors: [iforest, knn, lof], cells: false}"])
def test_command_and_function_give_the_same_findings(tmp_path, anomalies):
    rng = np.random.default_rng(0)
    values = 30 + rng.normal(size=(120, 2)) @ rng.normal(size=(2, 8))
    values += rng.normal(0, 0.05, values.shape)
    values[17, 3] *= 10
    table = tmp_path / "table.csv"
    pd.DataFrame(values.round(3)).add_prefix("x").to_csv(table, index=False)
    (rules := tmp_path / "rules.yaml").write_text(f"anomalies: {anomalies}")
    run_command("run", table, "-r", rules, "-o", tmp_path / "command")
    result = curator.curate(table, rules)
    assert 18 in result.audit.query("rule in ['cell-finder', 'knn']").row.tolist()
    assert "iforest" in result.audit.rule.tolist()
    expected = (result.save(tmp_path / "function") / "audit.jsonl").read_text()
    assert (tmp_path / "command" / "audit.jsonl").read_text() == expected


@needs_two_cpus
def test_command_and_function_give_the_same_merge(tmp_path):
    rng, sources = np.random.default_rng(0), [tmp_path / "a.csv", tmp_path / "b.csv"]
    formulas = [
        f"{metal}{n / 100:g}SrO4" for metal in ("Fe", "Ni", "Ti", "Mn", "V") for n in range(1, 301)
    ]
    values = rng.uniform(1, 9, (len(formulas), 2))
    for source in sources:
        values[rng.integers(len(values), size=30), 0] *= 2
        frame = pd.DataFrame(values.round(2), columns=["band gap (eV)", "density (g/cm3)"])
        # The padding makes the files large enough for worker processes.
        frame.assign(formula=formulas, comment="synthetic " * 20).to_csv(source, index=False)
    run_command("merge", *sources, "-o", tmp_path / "command")
    result = curator.merge(sources)
    assert 20 < (result.merged["band gap_status"] == "conflict").sum() <= 30
    result.save(tmp_path / "function")
    for name in ("merged.csv", "provenance.csv"):
        expected = (tmp_path / "function" / name).read_text()
        assert (tmp_path / "command" / name).read_text() == expected


def test_formulas_are_repaired_in_worker_processes():
    process = run_script("""
from curator.chemistry import parse_formula_column
forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1))
formulas = parse_formula_column(f"Li0,{number}FePO₄" for number in range(1001, 4001))
print([formula.composition["Li"] for formula in formulas] == [n / 1e4 for n in range(1001, 4001)])
print(len(forks) > 0)
""")
    assert process.stdout == "True\nTrue\n"
