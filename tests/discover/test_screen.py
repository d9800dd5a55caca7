import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import curator
from curator import InputError, discover, parse_formula
from curator.chemistry.compositions import compute_molar_mass

A_SITE = {"Na": 1, "K": 1, "Ca": 2, "Sr": 2, "Ba": 2, "La": 3, "Y": 3}
B_SITE = {"Al": 3, "Ga": 3, "Sc": 3, "Zr": 4, "Hf": 4, "Si": 4, "Mg": 2}
ELEMENT_VALUES = dict(zip([*A_SITE, *B_SITE], np.random.default_rng(0).random(14), strict=True))
GOALS = {"maximize": "gain", "minimize": "loss", "template": "{A}{B}O3"}


def make_perovskites():
    """Every compound, with two columns that follow from its formula and one that does not."""
    table = pd.DataFrame(product(A_SITE, B_SITE), columns=["a", "b"])
    table["formula"] = table["a"] + table["b"] + "O3"
    table["size_a"] = table["a"].map(ELEMENT_VALUES)
    table["blend"] = (table["a"].map(ELEMENT_VALUES) ** 2 + table["b"].map(ELEMENT_VALUES)) / 5
    table["porosity"] = np.random.default_rng(1).random(len(table))
    table["gain"] = 5 + 3 * table["size_a"] + 10 * table["blend"]
    table["loss"] = 9 + 4 * table["size_a"] - 8 * table["blend"]
    return table.drop(columns=["a", "b"])


@pytest.fixture
def measured():
    return make_perovskites().sample(34, random_state=0)


@pytest.mark.parametrize(("row_count", "column_count"), [(25, 5), (9, 14)])
def test_errors_match_scikit_learn_leave_one_out(row_count, column_count):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(row_count, column_count)) * np.geomspace(0.01, 100, column_count) + 7
    if column_count > row_count:
        x[:, -1] = np.arange(row_count) == 3  # constant once that row is left out
    y = (x / x.std(axis=0))[:, :3] @ rng.normal(size=(3, 2)) + rng.normal(0, 0.5, (row_count, 2))
    y[:, 1] *= 1000
    table = pd.DataFrame(x).add_prefix("x").assign(p=y[:, 0], q=y[:, 1])
    model = discover.screen(table, ["p", "q"]).model

    def fit_reference(count, kept):
        return PLSRegression(count, tol=1e-22, max_iter=5000).fit(x[kept], y[kept])

    pooled = []
    for trial in model["tried"][:5]:
        count, indices = trial["latent_variables"], np.arange(row_count)
        loo_predictions = [
            fit_reference(count, indices != index).predict(x[[index]])[0] for index in indices
        ]
        for key, predicted in (
            ("rmsecv", loo_predictions),
            ("rmsec", fit_reference(count, indices).predict(x)),
        ):
            expected = np.sqrt(np.mean((predicted - y) ** 2, axis=0))
            np.testing.assert_allclose(list(trial[key].values()), expected, rtol=1e-6)
        pooled.append(np.mean((loo_predictions - y) ** 2 / y.var(axis=0)))
    expected_count = next((m for m in range(1, 5) if pooled[m - 1] / pooled[m] <= 1 + 1e-9), 5)
    assert model["latent_variables"] == expected_count
    from_equation = table.eval(model["targets"]["q"]["equation"])["q"]
    np.testing.assert_allclose(
        from_equation, fit_reference(expected_count, indices).predict(x)[:, 1], atol=1e-3 * y.std()
    )


def test_template_ranks_unmeasured_compounds_by_true_values(measured):
    result = discover.screen(measured, features="size_a,blend", **GOALS)
    expected = make_perovskites().drop(measured.index).set_index("formula")
    ranked = result.ranked.set_index("formula")
    assert set(ranked.index) == set(expected.index)
    expected = expected.loc[ranked.index]
    np.testing.assert_allclose(
        ranked[["predicted_gain", "predicted_loss"]], expected[["gain", "loss"]], rtol=1e-5
    )
    is_dominated = [
        ((expected.gain > row.gain) & (expected.loss < row.loss)).any()
        for row in expected.itertuples()
    ]
    assert (
        ranked["pareto"].tolist()
        == [not value for value in is_dominated]
        == sorted(ranked["pareto"])[::-1]
    )
    assert ranked["rank_loss"].tolist() == expected["loss"].rank().tolist()


def test_charge_neutral_keeps_the_pairs_that_add_up_to_six(measured):
    ranked = discover.screen(measured, charge_neutral=True, **GOALS).ranked
    neutral = {f"{a}{b}O3" for a, b in product(A_SITE, B_SITE) if A_SITE[a] + B_SITE[b] == 6}
    assert set(ranked["formula"]) == neutral - set(measured["formula"])


def test_known_compounds_are_dropped_however_they_are_written(measured):
    measured["formula"] = measured["formula"].str.replace(
        r"([A-Z][a-z]?)([A-Z][a-z]?)O3", r"O6\g<2>2\g<1>2", regex=True
    )
    sites = {"A": list(A_SITE), "B": ",".join(B_SITE)}
    ranked = discover.screen(measured[["formula", "gain", "loss"]], sites=sites, **GOALS).ranked
    assert set(ranked["formula"]) == set(make_perovskites().drop(measured.index)["formula"])


def test_a_descriptor_that_cannot_be_computed_is_named(measured):
    with pytest.raises(InputError, match=r"^`porosity` cannot be computed"):
        discover.screen(measured, features="size_a,porosity", **GOALS)
    default_result = discover.screen(measured, **GOALS)
    assert (
        "porosity" not in default_result.model["descriptors"]
        and "`porosity`" in default_result.summary()
    )


def test_an_estimated_descriptor_shows_in_the_held_out_error(measured):
    measured["gain"] += 10 * measured["porosity"]
    model = discover.screen(
        measured, features="size_a,blend,porosity", estimate=True, **GOALS
    ).model
    assert model["targets"]["gain"]["rmsecv"] < 1e-6 < 2 < model["targets"]["gain"]["held_out_rmse"]


def test_element_unseen_on_a_site_is_dropped(measured):
    model = discover.screen(
        measured, features="size_a", sites={"A": "Na,K,Zr", "B": "Al,Ga,Sc,Si"}, **GOALS
    ).model
    assert model["library"]["dropped"]["no value of `size_a`"] == 4


def test_a_table_of_candidates_keeps_its_columns_and_has_extrapolations_marked(measured):
    candidates = pd.DataFrame(
        {
            "formula": ["NaMg2O3", "KMg2O3", "CsMg2O3", measured["formula"].iloc[0], "BaMg2O3"],
            "size_a": [measured["size_a"].mean(), 7, measured["size_a"].mean(), 0.5, None],
            "blend": measured["blend"].mean(),
        }
    )
    options = {"features": "size_a,blend", "maximize": "gain", "candidates": candidates}
    outside = discover.screen(measured, **options).ranked.set_index("formula")["outside"].to_dict()
    assert outside == {
        "NaMg2O3": "",
        "KMg2O3": "size_a above the training range",
        "CsMg2O3": "an element not seen in training",
    }
    assert discover.screen(measured, inside=True, **options).ranked["formula"].tolist() == [
        "NaMg2O3"
    ]


def test_a_reduct_on_an_encoding_can_be_screened():
    table = make_perovskites()[["formula", "loss"]][:-5]
    table["gain"] = [compute_molar_mass(parse_formula(text).summed()) for text in table["formula"]]
    reduction = discover.reduce(table, "gain", classes=[170], exclude="loss")
    result = discover.screen(table, reduct=reduction, **GOALS)
    assert result.model["descriptors"] == list(reduction.reduct["descriptors"])
    assert len(result.ranked) == 5


def test_run_reduce_and_screen_commands_chain(cli, examples, tmp_path):
    run, reduced, screened = (tmp_path / name for name in ("run", "reduced", "screened"))
    curator.curate(examples / "scintillators.csv", rules=examples / "scintillators.yaml").save(run)
    cli("reduce", run, "--classes", "10000,20000,30000", "--exclude", "decay_time", "-o", reduced)
    goals = ("--maximize", "light_yield", "--minimize", "decay_time", "--template", "{A}{B}{X}3")
    cli("screen", run, "--reduct", reduced, *goals, "--estimate", "--site", "X=F,I", "-o", screened)
    model = json.loads((screened / "model.json").read_text())
    ranked = pd.read_csv(screened / "ranked.csv")
    assert {"density", "electrochemical_factor"} <= set(model["descriptors"])
    assert model["targets"]["light_yield"]["q2"] > 0.8 and set(ranked["site_X"]) == {"F", "I"}
    assert ranked["formula"][0] in (screened / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"latent": 40}, "cannot give 40 latent"),
        ({"template": "{A}{B}{C}{D}{E}{F}O3"}, "7,529,536 compounds; the limit"),
        ({"template": "ABO3"}, "0 sites"),
        ({"template": "{A}({B}O3"}, "does not make a formula"),
        ({"template": "{A}{B}F3"}, "No training row holds `F`"),
        ({"sites": {"A": "Cs"}}, "No training row holds `Cs`"),
        ({"sites": {"Q": "Na"}}, "no site `Q`"),
        ({"sites": {"A": "Na", "B": "Mg"}, "charge_neutral": True}, "no candidates left"),
        ({"maximize": (), "minimize": (), "target": "gain"}, "needs a goal"),
        ({"minimize": "gain"}, "both"),
        ({"reduct": "absent"}, "not a reduct"),
    ],
)
def test_invalid_parameters_raise_input_error(measured, options, message):
    with pytest.raises(InputError, match=message):
        discover.screen(measured, **GOALS | options)
