"""Each folder here holds synthetic files of one released format version, less the reports.
Every later release must open them, so they are never regenerated."""

import csv
from pathlib import Path

import pandas as pd
import pytest

import curator

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))
pytestmark = pytest.mark.parametrize("directory", VERSIONS, ids=lambda directory: directory.name)


def test_rules_and_decisions(directory):
    result = curator.curate(
        directory / "table.csv", directory / "rules.yaml", decisions=directory / "decisions.yaml"
    )
    assert result.clean["gap (eV)"].fillna(99).tolist() == [1.12, 2.1, -0.3, 3.37, 99]
    assert result.rejected["id"].tolist() == ["s6", "s7"]


def test_run_is_undone(directory):
    with (directory / "table.csv").open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter=";")
    assert curator.undo(directory / "run").fillna("").to_numpy().tolist() == rows


def test_model_predicts(directory):
    table = pd.DataFrame({"formula": ["Li2FeO3", "Li39FeO3"]})
    predicted = curator.learn.predict(directory / "model", table).table
    assert predicted.filter(regex="^predict").iloc[:, 0].tolist() == ["no", "yes"]
