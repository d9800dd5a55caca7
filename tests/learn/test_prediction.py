import hashlib
import json
import os
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.preprocessing import FunctionTransformer

from curator import learn
from curator.learn.estimators.kernels import MaternProcess
from curator.learn.estimators.models import CLASSIFIERS, REGRESSORS
from curator.learn.output import write_result_files
from curator.learn.persistence.model_file import serialize_model

OPTIONS = {"formula": "formula", "features": "dose", "search": 1, "folds": 2}


def save_predictor(training, directory):
    """The model without its report, which is slow to draw."""
    files = {"model.skops": lambda path: path.write_bytes(serialize_model(training.predictor))}
    write_result_files(directory, "train", files, training.problem.source, [], False)
    return directory


@pytest.mark.parametrize(
    ("target", "model"),
    [*(("kind", name) for name in CLASSIFIERS), *(("gap", name) for name in REGRESSORS)],
)
def test_every_model_learns_and_round_trips(oxides, tmp_path, target, model):
    training = learn.train(oxides, target, model=model, encoding="mendeleev", **OPTIONS)
    scores = training.metrics["models"][model]
    assert scores.get("accuracy", scores.get("r2")) > 0.7
    from_file = learn.predict(save_predictor(training, tmp_path / "model"), oxides).table
    pd.testing.assert_frame_equal(from_file, learn.predict(training, oxides).table)


@pytest.fixture
def model(oxides, tmp_path):
    return save_predictor(learn.train(oxides, "gap", model="ridge", **OPTIONS), tmp_path / "model")


def test_rows_outside_the_domain_are_marked(cli, write_table, model, tmp_path):
    formulas = ["Li2.5FeO3.5", "Li2UO4", "Li2FeO3", "Li2FeO3", "SiOx", "TiCo9"]
    table = pd.DataFrame({"compound": formulas, "dose": [0.5, 0.5, 7, None, 0.5, 0.5]})
    cli("predict", model, write_table(table), "--formula", "compound", "-o", tmp_path / "p.csv")
    written = pd.read_csv(tmp_path / "p.csv")
    assert written["low"][0] < 4 * 2.5 / 7 + 0.5 < written["high"][0] < 2.3
    assert written["outside_domain"].tolist() == [False, *5 * [True]]
    reasons = ["U is not", "dose is outside", "dose is missing", "`SiOx`", "far from"]
    assert all(reason in note for reason, note in zip(reasons, written["note"][1:], strict=True))
    assert written["predicted"].isna().tolist() == [False] * 4 + [True, False]


def test_log_transform_is_inverted(oxides):
    table = oxides.assign(rate=10 ** (6 * oxides["dose"] - 8))
    training = learn.train(table, "rate", log=True, features="dose", model="ridge")
    np.testing.assert_allclose(
        learn.predict(training, table).table["predicted"], table["rate"], 0.02
    )


def test_missing_column_is_named(cli, write_table, model, oxides):
    assert "`dose`" in cli("predict", model, write_table(oxides[["formula"]]), status=2).stderr


class Trap:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda real, payload: real[: len(real) // 2], "damaged"),
        (lambda real, payload: pickle.dumps(Trap(payload)), "damaged"),
        (lambda real, payload: skops.io.dumps(FunctionTransformer(os.mkdir)), "was not loaded"),
        (lambda real, payload: skops.io.dumps({"a": [1]}), "not a model"),
    ],
)
def test_damaged_or_foreign_file_is_rejected(cli, write_table, model, oxides, content, message):
    file, table, payload = model / "model.skops", write_table(oxides), model / "trap"
    file.write_bytes(content(file.read_bytes(), payload))
    assert "does not match the manifest" in cli("predict", model, table, status=2).stderr
    manifest = json.loads((model / "manifest.json").read_text())
    manifest["outputs"][file.name] = hashlib.sha256(file.read_bytes()).hexdigest()
    (model / "manifest.json").write_text(json.dumps(manifest))
    assert message in cli("predict", model, table, status=2).stderr
    assert not payload.exists()


def test_gaussian_process_predicts_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    values, target = rng.normal(size=(60, 3)), rng.normal(size=40)
    reference = GaussianProcessRegressor(Matern(2, "fixed", nu=2.5), alpha=0.03)
    actual, expected = (
        model.fit(values[:40], target).predict(values)
        for model in (MaternProcess(2, 0.03), reference)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-9)
