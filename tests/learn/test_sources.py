"""What all the modelling commands share: how they read a table, and name its columns."""

import json

import pandas as pd
import pytest

import curator
from curator.errors import InputError

FAST_OPTIONS = {"model": "ridge", "search": 1, "folds": 3, "curve_folds": 0}
FAST_ARGUMENTS = ("--model", "ridge", "--search", 1, "--folds", 3, "--curve-folds", 0)


@pytest.fixture
def table(oxides):
    return oxides.drop(columns="kind")


@pytest.fixture
def model(table):
    return curator.learn.train(table, "gap", **FAST_OPTIONS)


@pytest.fixture
def ambiguous_path(table, write_table):
    """Each gap is written like 2,345."""
    return write_table(table.assign(gap=[f"{1 + gap:.3f}".replace(".", ",") for gap in table.gap]))


@pytest.mark.parametrize(
    "command",
    [
        ("train", *FAST_ARGUMENTS),
        ("reduce",),
        ("screen",),
        ("suggest", "--maximize", "--replay", "--replays", 1),
    ],
)
def test_ambiguous_decimal_mark_is_an_error(command, cli, ambiguous_path, tmp_path):
    arguments = (*command, ambiguous_path, "--target", "gap", "-o", tmp_path / "out")
    assert "--decimal comma" in cli(*arguments, status=2).output
    cli(*arguments, "--decimal", "comma")


@pytest.mark.parametrize(("mark", "factor"), [("comma", 1), ("point", 1000)])
def test_decimal_mark_decides_the_numbers(mark, factor, ambiguous_path, table, model):
    for result in (
        curator.learn.encode(ambiguous_path, decimal=mark),
        curator.learn.cluster(ambiguous_path, decimal=mark),
        curator.learn.predict(model, ambiguous_path, decimal=mark),
    ):
        assert result.table.gap.tolist() == pytest.approx((factor * (1 + table.gap)).tolist())


def test_read_options_are_rejected_for_a_run(table):
    with pytest.raises(InputError, match="this is a run"):
        curator.learn.encode(curator.curate(table), decimal="comma")


def test_table_without_rows(cli, write_table, table):
    assert "no rows" in cli("encode", write_table(table.head(0)), status=2).output


def test_cells_that_are_not_numbers_are_not_called_empty(table, write_table):
    table = table.astype(str)
    table.loc[0, "gap"], table.loc[1, "gap"], table.loc[2, "dose"] = "3-4", "-", "trace"
    result = curator.learn.train(write_table(table), "gap", **FAST_OPTIONS)
    assert result.left_out.reason.tolist() == ["the target is not a number", "no target"]
    assert any("`trace` in row 3" in note for note in result.metrics["notes"])
    assert curator.learn.predict(result, write_table(table)).table.note[3] == "dose is not a number"


def test_ragged_rows_are_accounted_for(table, write_table):
    path = write_table(table)
    path.write_text(path.read_text() + "LiTiO7,0.5,1,5\nLiTiO8,0.5,\n")
    for result in (
        curator.discover.reduce(path, "gap"),
        curator.discover.screen(path, "gap"),
        curator.discover.suggest(path, maximize="gap"),
    ):
        assert "1 row (97): it has more fields than headers" in result.summary()


@pytest.mark.parametrize("kind", [list, tuple, pd.Series])
def test_formulas_alone_are_a_table(kind, table):
    formulas = kind(["Li7TiO2", "LiFeO7"])
    assert curator.learn.encode(formulas).table.Li.tolist() == [7, 1]
    batch = curator.discover.suggest(table, "gap", maximize=True, candidates=formulas)
    assert batch.table.formula.tolist() == ["Li7TiO2", "LiFeO7"]


def test_exclude_is_the_same_everywhere(table):
    table = table.assign(twice=2 * table.gap, squared=table.gap**2)
    options = {"exclude": "twice,squared"}
    trained = curator.learn.train(table, "gap", **options, **FAST_OPTIONS)
    compared = curator.learn.impact(
        curator.curate(table), "gap", model="ridge", repeats=1, **options
    )
    assert trained.metrics["features"] == compared.metrics["features"] == ["formula", "dose"]
    assert curator.discover.screen(table, "gap", **options).model["descriptors"] == ["dose"]
    reduct = curator.discover.reduce(table, "gap", **options).reduct
    assert [*reduct["descriptors"], *reduct["dropped"]] == ["dose"]


def test_goal_is_spelled_either_way(cli, table, write_table, tmp_path):
    source = (
        write_table(table),
        "--candidates",
        write_table(pd.DataFrame({"formula": ["Li7TiO2"]}), "new.csv"),
    )
    spellings = (("--minimize", "gap"), ("--target", "gap", "--minimize"))
    assert len({cli("suggest", *source, *goal).stdout for goal in spellings}) == 1
    for goal in spellings:
        cli("screen", *source, *goal, "-o", tmp_path / "out")
        assert json.loads((tmp_path / "out/model.json").read_bytes())["goals"] == {
            "gap": "minimize"
        }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--replays", 3), "--replays needs --replay"),
        (("--replay", "-n", 3), "-n does not go with --replay"),
        (("dose",), "a second target"),
    ],
)
def test_suggest_ignores_no_option(arguments, message, cli, table, write_table):
    result = cli(
        "suggest", write_table(table), "--target", "gap", "--maximize", *arguments, status=2
    )
    assert message in result.output


def test_suggest_validates_by_group(table):
    table = table.assign(furnace=table.index % 3, gap=table.gap.mask(table.index < 3))
    assert "too few unrelated" not in curator.discover.suggest(table, maximize="gap").summary()
    grouped = curator.discover.suggest(table, maximize="gap", group="furnace")
    assert "too few unrelated" in grouped.summary()


def test_runs_files_are_not_overwritten(cli, table, write_table, tmp_path):
    cli("run", write_table(table), "--rules-only", "-o", tmp_path / "run")
    cli("encode", tmp_path / "run", "-o", tmp_path / "run/clean.csv", status=2)
    for _ in range(2):
        cli("encode", tmp_path / "run", "-o", tmp_path / "run/encoded.csv")
    cli("undo", tmp_path / "run", "-o", tmp_path / "original.csv")


def test_formula_parameter_is_suggested_only_for_a_missing_formula_column(model, table):
    for missing_columns, is_offered in (("dose", False), ("formula", True)):
        with pytest.raises(InputError) as raised:
            curator.learn.predict(model, table.drop(columns=missing_columns))
        assert ("`formula=`" in str(raised.value)) == is_offered


def test_excluded_rows_share_one_note(table):
    table.loc[:1, "formula"] = "junk"
    notes = curator.learn.cluster(table).metrics["notes"]
    assert [note for note in notes if "blank" in note and "Row 1" in note and "Row 2" in note]


def test_target_near_zero_caps_the_reported_percentage(table, tmp_path):
    table.loc[0, "gap"] = 1e-12
    curator.learn.impact(curator.curate(table), "gap", model="ridge", repeats=1).save(tmp_path)
    assert "over 1,000%" in (tmp_path / "report.html").read_text("utf-8")


def test_lazy_frame_is_refused_with_the_remedy():
    import polars

    with pytest.raises(InputError, match=r"A LazyFrame is not a table.*collect\(\)"):
        curator.curate(polars.LazyFrame({"y": [1.0]}))
