"""Synthetic models, a reduct and a partitioned run, written by release 0.1.0 with scikit-learn 1.9.

predictions.csv holds what that release predicted for candidates.csv. model-format-2 holds the same
for synthetic models in the first layout of format 2.
"""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import curator
from curator.errors import InputError

FORMAT_1 = Path(__file__).parent / "1"
EXPECTED = {
    f"{directory.name}/models/{name}": rows.drop(columns="model").dropna(axis=1, how="all")
    for directory in (FORMAT_1, FORMAT_1.with_name("model-format-2"))
    for name, rows in pd.read_csv(directory / "predictions.csv").groupby("model")
}


@pytest.mark.parametrize("path", EXPECTED)
def test_stored_model_predicts_the_same_values(path):
    expected, directory = EXPECTED[path], FORMAT_1.parent / path
    table = curator.learn.predict(directory, directory.parents[1] / "candidates.csv").table
    for column in expected.columns.drop(["note", "formula"]):
        values = expected[column].tolist()
        if column != "outside_domain" and "low" in expected:
            values = pytest.approx(list(map(float, values)), rel=1e-7)
        assert table[column].tolist() == values, column


def copy_with_edited_schema(tmp_path, edit_schema):
    directory = shutil.copytree(FORMAT_1 / "models/melting-ridge", tmp_path / "model")
    with zipfile.ZipFile(directory / "model.skops") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    schema = json.loads(members["schema.json"])
    edit_schema(schema)
    with zipfile.ZipFile(directory / "model.skops", "w") as archive:
        for name, content in (members | {"schema.json": json.dumps(schema)}).items():
            archive.writestr(name, content)
    manifest = json.loads((directory / "manifest.json").read_bytes())
    digest = hashlib.sha256((directory / "model.skops").read_bytes()).hexdigest()
    manifest["outputs"]["model.skops"] = digest
    (directory / "manifest.json").write_text(json.dumps(manifest))
    return directory


def test_missing_attribute_is_rejected(tmp_path):
    def rename_field(schema):
        attributes = schema["content"]["content"]["fitted"]["content"]["content"]
        attributes["mean"] = attributes.pop("centre")

    with pytest.raises(InputError, match="`fitted` lacks `centre`"):
        curator.learn.predict(
            copy_with_edited_schema(tmp_path, rename_field), FORMAT_1 / "candidates.csv"
        )


def test_later_model_format_is_rejected(tmp_path):
    directory = copy_with_edited_schema(tmp_path, lambda schema: schema.update(curator_format=99))
    with pytest.raises(InputError, match="Upgrade curator"):
        curator.learn.predict(directory, FORMAT_1 / "candidates.csv")


def test_new_model_file_names_no_class_of_curator(tmp_path):
    table = pd.read_csv(FORMAT_1 / "reduct_table.csv")
    training = curator.learn.train(table, "melting", model="svr", search=1, folds=2, curve_folds=0)
    training.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model/model.skops") as archive:
        assert b'"curator.' not in archive.read("schema.json")
    stored, live = (curator.learn.predict(model, table) for model in (tmp_path / "model", training))
    pd.testing.assert_frame_equal(stored.table, live.table)


def test_stored_reduct_selects_its_descriptors(cli, tmp_path):
    table, reduct = FORMAT_1 / "reduct_table.csv", FORMAT_1 / "reduct"
    output = cli("screen", table, "--reduct", reduct, "--target", "melting", "-o", tmp_path).output
    assert "melting = 2207.43 - 119.566 * min_atomic_volume" in output


def test_unit_that_a_run_only_assumed_is_not_used_for_conversion():
    """The run's `sigma` has no unit, and its rule has `unit: S/cm` and `assume_unit: false`."""
    model = curator.learn.train(FORMAT_1 / "unknown-unit-run", "y", model="ridge", search=1)
    with pytest.raises(InputError, match="stated none for `sigma`"):
        curator.learn.predict(model, values={"sigma": "5 mS/cm", "length": 2})
    converted, bare = (
        curator.learn.predict(model, values={"sigma": 5, "length": length}).table["predicted"][0]
        for length in ("20 mm", 2)
    )
    assert converted == pytest.approx(bare)


def test_partitioned_run_is_undone():
    parts = [pd.read_csv(path, dtype=str) for path in sorted(FORMAT_1.glob("parts/*.csv"))]
    restored = curator.undo(FORMAT_1 / "partitioned-run")
    assert restored.to_numpy().tolist() == pd.concat(parts).to_numpy().tolist()
