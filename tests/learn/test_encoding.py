import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from curator import learn
from curator.learn import CompositionEncoder
from curator.learn.features.encoder import EncodingWarning


def encode_formulas(formulas, kind, **options):
    return (
        CompositionEncoder(kind, **options).set_output(transform="pandas").fit_transform(formulas)
    )


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("onehot", {}, [[1, 1], [1, 1], [0, 1]]),
        ("mendeleev", {"scale": False}, [[3, 2], [6, 4], [0, 1]]),
        ("mendeleev", {}, [[3 / 6, 2 / 6], [1, 4 / 6], [0, 1 / 6]]),
        ("mendeleev", {"fractions": True}, [[0.6, 0.4], [0.6, 0.4], [0, 1]]),
    ],
)
def test_element_columns(kind, options, expected):
    features = encode_formulas(["Fe2O3", "Fe4O6", "Fe"], kind, **options)
    np.testing.assert_allclose(features[["O", "Fe"]], expected)


def test_statistics_weigh_each_atom():
    row = encode_formulas(["Fe2O3"], "mendeleev+", scale=False).iloc[0]
    atoms = [26, 26, 8, 8, 8]
    names = [f"{name}_atomic_number" for name in ("min", "max", "range", "mean", "std")]
    np.testing.assert_allclose(row[names], [8, 26, 18, np.mean(atoms), np.std(atoms)])
    assert row["mean_d_valence"] == pytest.approx(6 * 2 / 5)
    assert len(row) == 3 + 15 * 5


def test_each_statistic_has_its_own_scale():
    features = encode_formulas(["Fe2O3", "NaCl", "LiF"], "mendeleev+")
    assert features["mean_atomic_weight"].agg(["min", "max"]).tolist() == [0, 1]
    assert features["Na"].max() == pytest.approx(1 / 3)


def test_components_are_added_as_written():
    with pytest.warns(EncodingWarning, match="No ratio is stated"):
        row = encode_formulas(["LiFePO4 / C"], "mendeleev", scale=False).iloc[0]
    assert row[row > 0].to_dict() == {"Li": 1, "C": 1, "O": 4, "P": 1, "Fe": 1}


def test_unseen_element_is_reported_and_still_counts():
    encoder = CompositionEncoder("mendeleev+", scale=False).set_output(transform="pandas")
    encoder.fit(["Fe2O3", "FeO"])
    with pytest.warns(EncodingWarning, match="Co"):
        row = encoder.transform(["Co3O4"]).iloc[0]
    assert (row["other_elements"], row["O"], row["max_atomic_number"]) == (3, 4, 27)


def test_unknown_property_is_reported_and_left_out_of_its_statistic():
    with pytest.warns(EncodingWarning, match="density of Fr"):
        features = encode_formulas(["FrCl", "Cl2", "Fr"], "mendeleev+", scale=False)
    assert features["mean_density"][0] == features["mean_density"][1] > 0
    assert np.isfinite(features).all(axis=None)


@pytest.mark.parametrize("formulas", [["NaCl", "SiOx"], ["NaCl", None], [], [["NaCl", "KCl"]]])
def test_unusable_formulas_are_a_value_error(formulas):
    with pytest.raises(ValueError, match="formulas"):
        CompositionEncoder().fit(formulas)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_common_checks_that_need_no_numeric_input(check):
    check("CompositionEncoder", CompositionEncoder())


@pytest.mark.parametrize("kind", ["onehot", "mendeleev", "mendeleev+", "moments"])
def test_transformer_contract(kind, oxides):
    encoder, formulas = CompositionEncoder(kind), oxides["formula"]
    with pytest.raises(NotFittedError):
        encoder.transform(formulas)
    whole = encoder.fit_transform(formulas)
    assert whole.shape == (len(formulas), len(encoder.get_feature_names_out()))
    np.testing.assert_allclose(clone(encoder).fit(formulas).transform(oxides[["formula"]]), whole)
    restored = pickle.loads(pickle.dumps(encoder))
    np.testing.assert_allclose(restored.transform(formulas[[9, 2, 9]]), whole[[9, 2, 9]], atol=1e-9)


def test_in_a_pipeline(oxides):
    pipeline = make_pipeline(CompositionEncoder(fractions=True), LogisticRegression(alpha=0.01))
    shuffled = oxides.sample(frac=1, random_state=0)
    assert cross_val_score(pipeline, shuffled["formula"], shuffled["kind"], cv=3).mean() > 0.9


def test_command_keeps_every_row_and_its_text(cli, write_table):
    table = pd.DataFrame({"formula": ["V2O5", "SiOx"], "V": ["1.50", "2"], "n": ["=1+1", "007"]})
    result = cli("encode", write_table(table), "--formula", "formula")
    written = pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)
    assert written.columns.tolist() == ["formula", "V (input)", "n", "O", "V"]
    assert written.iloc[:, :3].to_numpy().tolist() == [
        ["V2O5", "1.50", "'=1+1"],
        ["SiOx", "2", "007"],
    ]
    assert (float(written["O"][0]), written["O"][1]) == (5, "")
    assert "Row 2: `SiOx`" in result.stderr


def test_dataframe_keeps_its_index(tmp_path):
    result = learn.encode(pd.DataFrame({"formula": ["NaCl", "KCl"]}, index=["a", "b"]), "formula")
    assert result.table["K"].to_dict() == {"a": 0, "b": 1}
    result.save(tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/table.csv")["Na"].tolist() == [1, 0]


def test_input_is_never_overwritten(cli, write_table, oxides):
    table = write_table(oxides)
    assert "replace this input" in cli("encode", table, "-o", table, status=2).stderr
