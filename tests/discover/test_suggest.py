import json
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from curator import InputError, discover
from curator.discover.optimization import acquisition, gaussian_process
from curator.discover.optimization.acquisition import compute_log_expected_improvement
from curator.discover.optimization.gaussian_process import GaussianProcess
from curator.learn.estimators.relevance import RelevanceKernel

MELTING = ("--target", "melting_point", "--formula", "formula")


@pytest.fixture
def parabola():
    """A peak at 0.62, measured at every tenth point."""
    x = np.linspace(0, 1, 101).round(2)
    height = pd.Series(10 - 40 * (x - 0.62) ** 2).where(np.arange(101) % 10 == 5)
    return pd.DataFrame({"x": x, "height": height}).set_axis(range(500, 601))


def test_the_posterior_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    training_points, test_points, target = (
        rng.random((20, 3)),
        rng.random((5, 3)),
        rng.normal(size=20),
    )
    process = GaussianProcess(
        training_points, target, RelevanceKernel(True, np.array([1, 2, 0.5]), 0.01)
    )
    kernel = Matern([1, 0.5, 2], nu=1.5) + ConstantKernel(1)
    reference = GaussianProcessRegressor(kernel, alpha=0.01, optimizer=None)
    mean, std = reference.fit(training_points, target - target.mean()).predict(
        test_points, return_std=True
    )
    actual, variance = process.predict(test_points)
    np.testing.assert_allclose(actual, mean + target.mean(), atol=1e-6)
    np.testing.assert_allclose(variance, process.amplitude * std**2, rtol=1e-5)


def test_expected_improvement_is_the_integral_and_keeps_its_order_in_the_tail():
    gains = np.array([-3.0, -0.5, 0, 2])
    integrals = [norm.expect(lambda value: value, loc=gain, scale=1.5, lb=0) for gain in gains]
    actual = compute_log_expected_improvement(gains, np.full(4, 1.5))
    np.testing.assert_allclose(np.exp(actual), integrals, rtol=1e-6)
    assert (np.diff(compute_log_expected_improvement(-np.arange(30, 900.0), np.ones(1))) < 0).all()


@pytest.mark.parametrize("improvement", ["expected", "probable"])
def test_first_suggestion_is_the_optimum_for_either_goal(parabola, improvement):
    maximized = discover.suggest(
        parabola, "height", maximize=True, n=1, improvement=improvement
    ).table
    inverted = parabola.assign(height=-parabola["height"])
    minimized = discover.suggest(
        inverted, "height", minimize=True, n=1, improvement=improvement
    ).table
    assert maximized["x"].item() == pytest.approx(0.62, abs=0.025)
    assert maximized["prediction"].item() == pytest.approx(10, abs=0.05)
    assert minimized["prediction"].item() == -maximized["prediction"].item()
    assert parabola.loc[maximized.index.item(), "x"] == maximized["x"].item()


def test_batch_skips_near_duplicates(parabola):
    unmeasured = parabola[parabola["height"].isna()]
    table = pd.concat(
        [parabola, unmeasured, unmeasured.assign(x=unmeasured["x"] + 1e-5)], ignore_index=True
    )
    batch = discover.suggest(table, "height", maximize=True, n=4).table
    assert batch["x"].round(3).nunique() == 4


def test_command_prints_unmeasured_rows_with_original_text(cli, examples, tmp_path):
    table = pd.read_csv(examples / "melting.csv", dtype=str).assign(jar="007")
    table.to_csv(tmp_path / "t.csv", index=False)
    runs = [cli("suggest", tmp_path / "t.csv", *MELTING, "--maximize", "-n", 3) for _ in range(2)]
    batch = pd.read_csv(StringIO(runs[0].stdout), dtype={"jar": str})
    assert runs[0].stdout == runs[1].stdout
    assert list(batch.columns[:5]) == [*table.columns, "prediction", "uncertainty"]
    assert len(batch) == 3 and batch["melting_point"].isna().all() and set(batch["jar"]) == {"007"}
    assert (batch["prediction"] > 2500).all()


def test_measured_and_unreadable_candidates_are_excluded():
    measured = pd.DataFrame(
        {"formula": ["NaCl", "MgO", "KBr", "CaO"], "tm": [1074, 3098, 1007, 2886]}
    )
    candidates = pd.DataFrame({"formula": ["Mg2O2", "SrO", "KI", "???"]})
    result = discover.suggest(
        measured, "tm", formula="formula", maximize=True, candidates=candidates
    )
    assert result.table["formula"].tolist() == ["SrO", "KI"]
    assert "already measured" in result.summary()


def test_tiny_feature_values_stay_distinct(parabola):
    table = parabola * 1e-15
    candidates = table[["x"]]
    batch = discover.suggest(table.dropna(), "height", maximize=True, candidates=candidates, n=200)
    assert len(batch.table) == table["height"].isna().sum()


def test_a_bound_is_neither_a_measurement_nor_a_candidate(parabola):
    table = parabola.astype({"height": object})
    table.loc[562, "height"] = ">9"
    assert 562 not in discover.suggest(table, "height", maximize=True, n=200).table.index


def test_structures_can_be_the_candidates(examples):
    table = pd.read_csv(examples / "crystals.csv")
    hidden = table.assign(energy=table["energy"].where(table.index < 30))
    best = discover.suggest(hidden, "energy", structure="cif", minimize=True, n=1).table
    assert table["energy"][best.index].item() <= table["energy"].quantile(0.15)


@pytest.mark.parametrize(
    ("transform", "options", "message"),
    [
        (lambda t: t.dropna(), {"maximize": True}, "no candidates"),
        (lambda t: t, {}, "one goal"),
        (lambda t: t, {"maximize": True, "minimize": True}, "one goal"),
        (lambda t: t, {"maximize": True, "n": 0}, "`n=1`"),
        (lambda t: t[:20], {"maximize": True}, "at least 3"),
        (lambda t: t.assign(height=t["height"] * 0), {"maximize": True}, "not all equal"),
        (
            lambda t: t.assign(z=t["height"]),
            {"maximize": True, "features": "x,z"},
            "No candidate has",
        ),
    ],
)
def test_invalid_parameters_raise_input_error(parabola, transform, options, message):
    with pytest.raises(InputError, match=message):
        discover.suggest(transform(parabola), "height", **options)


def test_a_replay_beats_chance_and_writes_its_plots(cli, examples, tmp_path):
    options = ("--maximize", "--replay", "--replays", 10, "-o", tmp_path)
    result = cli("suggest", examples / "melting.csv", *MELTING, *options)
    metrics = json.loads((tmp_path / "replay.json").read_text())
    assert metrics["random_experiments"] == (metrics["rows"] + 1) / 2
    assert metrics["mean_experiments"] == np.mean(metrics["experiments"]) < 20
    assert f"{metrics['mean_experiments']:.1f} experiments" in result.stdout
    assert (tmp_path / "report.html").read_text().count("<svg") == 2


def test_replay_on_noise_does_not_beat_random_search():
    noise = pd.DataFrame(np.random.default_rng(0).random((40, 4)), columns=[*"abcy"])
    metrics = discover.replay(noise, "y", maximize=True, replays=8, budget=15).metrics
    assert not metrics["beats_random"] and None in metrics["experiments"]


def test_the_highest_real_melting_point_is_found_in_twenty_experiments(shared):
    table = shared / "data/seko_melting.csv"
    metrics = discover.replay(table, "Melting temp. (K)", maximize=True).metrics
    assert metrics["best"]["name"] == "AlN" and metrics["mean_experiments"] <= 20


@pytest.mark.parametrize("improvement", ["expected", "probable"])
def test_variance_bound_changes_no_suggestion(monkeypatch, improvement):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 1, (1500, 3)), columns=list("abc"))
    table["y"] = (np.sin(5 * table.a) + table.b + rng.normal(0, 0.1, len(table)))[:50]
    monkeypatch.setattr(acquisition, "SHORTLIST_SIZE", 20)
    expected = discover.suggest(table, maximize="y", improvement=improvement).table
    for module in (acquisition, gaussian_process):
        monkeypatch.setattr(module, "BOUND_ROW_COUNT", 25)
    actual = discover.suggest(table, maximize="y", improvement=improvement).table
    pd.testing.assert_frame_equal(actual, expected)


@pytest.fixture
def measured_salts():
    """Synthetic: a response that rises with the temperature, for a few salts."""
    salts = [
        f"{cation}{anion}" for cation in ("Li", "Na", "K", "Rb") for anion in ("F", "Cl", "Br")
    ]
    temperatures = np.arange(len(salts)) % 4 * 20 + 10
    response = temperatures / 10 + np.arange(len(salts)) / 20
    return pd.DataFrame({"formula": salts, "T (°C)": temperatures, "response": response})


def test_features_are_added_to_the_formula(measured_salts):
    candidates = pd.DataFrame({"formula": ["CsCl", "LiF", "LiF"], "T (°C)": [10, 10, 30]})
    result = discover.suggest(
        measured_salts, maximize="response", features="T (°C)", candidates=candidates
    )
    assert sorted(result.table.index) == [0, 2]


def test_candidate_cells_are_converted_to_the_measured_unit(measured_salts):
    def list_predictions(temperatures):
        candidates = pd.DataFrame({"formula": ["CsCl", "CsBr"], "T (°C)": temperatures})
        options = {"maximize": "response", "features": "T (°C)", "candidates": candidates}
        return discover.suggest(measured_salts, **options).table["prediction"].tolist()

    assert list_predictions(["333.15 K", "20"]) == pytest.approx(list_predictions([60, 20]))


@pytest.mark.parametrize("command", ["suggest", "screen"])
def test_candidate_cells_are_converted_to_the_unit_of_a_run(cli, tmp_path, measured_salts, command):
    measured_salts.rename(columns={"T (°C)": "T"}).to_csv(tmp_path / "salts.csv", index=False)
    (tmp_path / "rules.yaml").write_text("columns: {T: {type: float, unit: degC}}")
    run_directory = tmp_path / "run"
    cli("run", tmp_path / "salts.csv", "-r", tmp_path / "rules.yaml", "-o", run_directory)

    def list_predictions(temperature):
        candidates = pd.DataFrame({"formula": ["CsCl", "CsBr"], "T": [temperature, "20"]})
        options = {"maximize": "response", "features": "T", "candidates": candidates}
        table = getattr(discover, command)(run_directory, **options)
        frame = table.table if command == "suggest" else table.ranked
        return frame.drop(columns="T", errors="ignore")

    pd.testing.assert_frame_equal(list_predictions("333.15 K"), list_predictions("60"))
