"""The merge directory, its decisions, its report and its use for learning."""

import hashlib
import json
import shutil

import pandas as pd
import pytest

import curator

TABLES = (
    "formula,T (K),gap (eV)\nZnO,300,3.37\nGaAs,300,1.42\nGaAs,4,1.52\nCdS,300,2.42\nInP,300,1.34",
    "formula,T (K),gap (eV)\nZnO,300,0.8\nGaAs,298,1.43\nGaAs,4,0.76\nCdS,300,2.1",
)


@pytest.fixture
def merge_files(cli, write_tables, tmp_path):
    def run_merge(*options, decisions=None, status=0):
        if decisions:
            (tmp_path / "conflicts.yaml").write_text(decisions)
            options += ("--decisions", tmp_path / "conflicts.yaml")
        return cli("merge", *write_tables(*TABLES), *options, "-o", tmp_path / "out", status=status)

    return run_merge


def test_files_and_the_scheduler(merge_files, tmp_path):
    merge_files()
    out = tmp_path / "out"
    lines = (out / "merged.csv").read_text().splitlines()
    assert lines[0] == "formula,T (K),gap (eV),gap_status,gap_count,gap_spread,gap_sources"
    assert {"GaAs,298,1.42,agreed,2,0.01,a.csv; b.csv", "InP,300,1.34,single,1,0,a.csv"} < set(
        lines
    )
    provenance = pd.read_csv(out / "provenance.csv")
    assert provenance["row"].tolist() == [1, 2, 3, 4, 5, 1, 2, 3, 4]
    assert provenance["used"].tolist() == provenance["reason"].isna().tolist()
    assert [lines[row].split(",")[0] for row in provenance["merged_row"]] == provenance[
        "material"
    ].tolist()
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["sources"][0]["sha256"] == hashlib.sha256(TABLES[0].encode()).hexdigest()
    merge_files("--scheduler", "local")
    assert json.loads((out / "manifest.json").read_text())["outputs"] == manifest["outputs"]


def test_decisions(merge_files, tmp_path):
    output = merge_files(
        decisions="""
        conflicts:
          - {formula: Zn2O2, property: gap, use: 3.37}
          - {formula: GaAs, property: gap (eV), conditions: {T: 4}, drop: true}
          - {formula: CdS, property: gap, use: 2.5}
        """
    ).output
    assert "line 5: no source reports 2.5 for gap of CdS" in output
    lines = (tmp_path / "out/merged.csv").read_text().splitlines()
    assert {"ZnO,300,3.37,single,1,0,a.csv", "GaAs,4,,,,,"} < set(lines)
    assert sum(",conflict," in line for line in lines) == 1
    assert (tmp_path / "out/provenance.csv").read_text().count("overruled") == 3


@pytest.mark.parametrize(
    ("entries", "fragment"),
    [
        ("conflicts: [{formula: GaAs, property: gap, use: 1.42}]", "fits several rows"),
        ("conflicts: [{formula: ZnO, property: gaps, use: 1}]", "Did you mean `gap`"),
        ("conflicts: [{formula: ZnO, property: gap}]", "`use: VALUE` or `drop: true`"),
        (
            "conflicts: [{formula: ZnO, property: gap, use: 0.8},"
            " {formula: OZn, property: gap, drop: true}]",
            "Two decisions",
        ),
        ("decisions: [{id: a, drop: true}]", "`curator run`"),
    ],
)
def test_invalid_decisions(merge_files, entries, fragment):
    output = merge_files(decisions=entries, status=2).output
    assert fragment in output and "line 1" in output


def test_the_report_lists_the_worst_conflict_first_and_saves_decisions(merge_files, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("no browser: install Debian's chromium to test the report's page")
    merge_files(decisions="conflicts: [{formula: InP, property: gap, drop: true}]")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((tmp_path / "out/report.html").as_uri())
        assert [text.strip() for text in page.locator(".conflict h3").all_inner_texts()] == [
            "ZnO",
            "GaAs",
            "CdS",
        ]
        page.get_by_role("button", name="Use 0.8").click()
        page.locator('circle[data-value="1.52"]').click()
        with page.expect_download() as download:
            page.click("#save")
        merge_files(decisions=download.value.path().read_text())
    lines = set((tmp_path / "out/merged.csv").read_text().splitlines())
    assert {"ZnO,300,0.8,single,1,0,b.csv", "GaAs,4,1.52,single,1,0,a.csv", "InP,300,,,,,"} < lines


def test_cells_stay_text(tmp_path):
    name = "=A1+'</script><img src=x>"
    table = pd.DataFrame({"name": [name, name], "gap (eV)": [1.0, 5.0]})
    out = curator.merge(table).save(tmp_path / "out")
    assert "<img" not in (out / "report.html").read_text()
    assert pd.read_csv(out / "merged.csv")["formula"].tolist() == [f"'{name}"]


def test_a_run_keeps_its_corrections_rejections_and_row_numbers(write_tables, tmp_path):
    (path,) = write_tables("key,formula,E (eV)\na,ZnO,33.7\nb,GaN,34\nc,GaAs,1420 meV\nd,InP,1.3")
    rules = {"id": "key", "columns": {"gap": {"from": "E", "unit": "eV", "range": [0, 9]}}}
    (tmp_path / "decisions.yaml").write_text("decisions: [{id: a, column: gap, set: '3.37'}]")
    run = curator.curate(path, rules, decisions=tmp_path / "decisions.yaml", rules_only=True)
    for source in (run, run.save(tmp_path / "run")):
        result = curator.merge(source)
        assert sorted(result.merged["gap (eV)"]) == [1.3, 1.42, 3.37]
        assert result.provenance["used"].tolist() == [True, False, True, True]


def test_training_takes_a_merge_and_refuses_a_pooled_target(cli, tmp_path):
    formulas = [
        f"{metal}{anion}"
        for metal in ("Li", "Na", "K", "Rb", "Cs")
        for anion in ("F", "Cl", "Br", "I")
    ]
    rows = [
        (formula, "melting point", 700 + 17.5 * index, "K")
        for index, formula in enumerate(formulas)
    ]
    for last_row, fragment in (
        (("LiH", "density", 0.78, "g/cm3"), "2 properties"),
        (("LiH", "Melting temperature", 689, "°C"), "2 units"),
    ):
        table = pd.DataFrame([*rows, last_row], columns=["compound", "property", "value", "unit"])
        table.to_csv(tmp_path / "long.csv", index=False)
        output = cli(
            "train", tmp_path / "long.csv", "--target", "value", "-o", tmp_path / "model", status=2
        ).output
        assert fragment in output and "curator merge" in output
    cli("merge", tmp_path / "long.csv", "-o", tmp_path / "out")
    cli("train", tmp_path / "out", "--model", "ridge", "-o", tmp_path / "model")
    metrics = (tmp_path / "model/metrics.json").read_text()
    assert "melting point (K)" in metrics and "melting point_" not in metrics
