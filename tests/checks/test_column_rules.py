import pandas as pd
import pytest

import curator

GAP_RULES = 'columns: {gap: {type: float, unit: eV, range: "[0, 20]"}}'


def test_untouched_cells_keep_their_text(run):
    output = run("id,gap,note\n007,8.50,NA\n07,1e0,\n", GAP_RULES)
    assert output.read_rows("clean.csv") == [
        ["id", "gap", "note"],
        ["007", "8.50", "NA"],
        ["07", "1e0", ""],
    ]
    assert output.audit == []


def test_every_invalid_cell_is_reported(run):
    output = run("a,gap\n1,1\n-1,x\n2,-3\n", "columns: {gap: {range: [0, 20]}, a: {range: [0, 5]}}")
    assert [(record["row"], record["line"], record["column"]) for record in output.alarms] == [
        (2, 3, "a"),
        (2, 3, "gap"),
        (3, 4, "gap"),
    ]
    assert output.read_column("gap", "rejected.csv") == ["x", "-3"]
    assert output.manifest["rules"]["gap"] == {"passed": 1, "failed": 2, "not_evaluated": 0}


@pytest.mark.parametrize(
    ("interval", "rejected"),
    [("[0, 1]", [4]), ("(0, 1]", [1, 4]), ("[0, 1)", [3, 4]), ("(0, inf)", [1, 4])],
)
def test_open_and_closed_range_bounds(run, interval, rejected):
    output = run("n,x\na,0\nb,0.5\nc,1\nd,inf\ne,\n", f'columns: {{x: {{range: "{interval}"}}}}')
    assert output.rejected_rows == rejected


@pytest.mark.parametrize(
    ("on_fail", "last", "severity", "action"),
    [
        ("reject", "1.35", "error", "rejected"),
        ("flag", "142", "warning", "flagged"),
        ("blank", "", "warning", "blanked"),
        ("repair", "1.42", "warning", "corrected"),
    ],
)
def test_on_fail(run, on_fail, last, severity, action):
    output = run(
        "n,gap\na,1.12\nb,1.50\nc,1.27\nd,1.35\ne,142\n",
        f"columns: {{gap: {{range: [0, 20], on_fail: {on_fail}}}}}",
    )
    (record,) = output.audit
    assert (record["severity"], record["action"], record["suggestion"]) == (
        severity,
        action,
        "1.42",
    )
    assert output.read_column("gap")[-1] == last


def test_a_placeholder_is_not_repaired(run):
    output = run(
        "n,gap\na,1.12\nb,1.50\nc,1.27\nd,0.95\ne,999\n",
        "columns: {gap: {range: [0, 20], on_fail: repair}}",
    )
    assert output.rejected_rows == [5]
    assert "`missing`" in output.audit[0]["message"]


def test_missing_tokens_match_by_value_or_text(run):
    output = run(
        "n,d\na,0.0\nb,-\nc,2.1\nd,n/a\ne,tbd\n",
        'columns: {d: {range: "(0, 5]", missing: [0, tbd]}}',
    )
    assert output.read_column("d") == ["", "", "2.1", "", ""]
    assert {record["action"] for record in output.audit} == {"blanked"}


def test_integer_and_non_nullable_columns(run):
    assert run(
        "n,v\na,3.0\nb,3.105\nc,\n", "columns: {v: {type: int, nullable: false}}"
    ).rejected_rows == [2, 3]


def test_categories(run):
    rules = "columns: {family: {values: [chlorides, garnet, NO], synonyms: {LLZO: garnet}}}"
    output = run("n,family\n1,NO\n2,llzo\n3,cholorides\n4,Garnets\n5,chlorites\n", rules)
    assert output.read_column("family") == ["NO", "garnet"]
    assert [record["suggestion"] for record in output.alarms] == ["chlorides", "garnet", None]


def test_variants_of_unlisted_categories_are_suggested(run):
    families = ["sulfides"] * 4 + ["Sulfide", "sulfites", "sulfiddes", "garnet"]
    output = run(
        "n,family\n" + "".join(f"a{index},{name}\n" for index, name in enumerate(families)),
        "columns: {family: {type: category}}",
        statistics=True,
    )
    assert [(record["old"], record["suggestion"]) for record in output.alarms] == [
        ("Sulfide", "sulfides"),
        ("sulfiddes", "sulfides"),
    ]


def test_limits_are_kept_beside_the_column(run, cli, tmp_path):
    table = "n,gap\na,<0.1\nb,3.2–3.4\nc,1.5\nd,>500 meV\n"
    output = run(table, "columns: {gap: {unit: eV, limits: keep}}")
    assert output.read_rows("clean.csv") == [
        ["n", "gap", "gap_min", "gap_max"],
        ["a", "", "", "0.1"],
        ["b", "", "3.2", "3.4"],
        ["c", "1.5", "", ""],
        ["d", "", "0.5", ""],
    ]
    cli("undo", output.directory, "-o", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_text("utf-8") == table


def test_clean_table_keeps_the_header_unit(run):
    output = run(
        "n,Temperature (°C)\na,25\nb,300 K\nc,-300\nd,4 eV\n",
        'columns: {T: {unit: K, from: temperature, range: "(0, inf)"}}',
    )
    assert output.read_column("Temperature (°C)") == ["25", "26.85"]
    assert output.rejected_rows == [3, 4]


def test_unit_column_converts_values(run):
    output = run(
        "n,sigma,unit\na,2,S/cm\nb,2,mS cm-1\nc,50,S/m\nd,1,furlongs\n",
        "columns: {sigma: {unit: S/cm, unit_from: unit}}",
    )
    assert output.read_rows("clean.csv")[1:] == [
        ["a", "2", "S/cm"],
        ["b", "0.002", "S/cm"],
        ["c", "0.5", "S/cm"],
    ]
    assert "furlongs" in output.alarms[0]["message"]


def test_unknown_unit_skips_rules_until_specified(run):
    table = "n,T\na,-20\nb,25\n"
    rules = (
        "columns: {T: {unit: K, assume_unit: false, range: [0, 2000]}}\nrules: [{name: warm, check:"
        " T > 260}]"
    )
    output = run(table, rules)
    assert output.rejected_rows == [] and "--unit T=UNIT" in output.text
    assert output.manifest["rules"]["warm"]["not_evaluated"] == 2
    assert run(table, rules, "--unit", "T=degC").rejected_rows == [1]


def test_matching_of_headers(run):
    rules = "columns: {a: {range: [1, 9], required: false}, band_gap: {range: [0, 9]}}"
    assert run("A, Band Gap (eV) \n0,10\n0,1\n", rules).rejected_rows == [1]
    assert run("A,Eg\n0,10\n0,1\n", rules, "--column", "band_gap=Eg").rejected_rows == [1]
    assert "has no column `band_gap`" in run("A,Eg\n0,10\n", rules, status=2).text


def test_a_repeated_header_matters_only_when_a_rule_names_it(run):
    table = "n,gap,gap\nSi,1.12,-99\n"
    assert run(table).read_rows("clean.csv") == [["n", "gap", "gap"], ["Si", "1.12", "-99"]]
    assert "columns 2 and 3" in run(table, GAP_RULES, status=2).text


def test_row_with_extra_fields_is_rejected(run):
    output = run("n,gap\nSi,1.12\nGe,0,66\nGaAs,1.42\n", GAP_RULES)
    assert output.read_column("gap") == ["1.12", "1.42"]
    assert "Line 3" in output.audit[0]["message"]


def test_decimal_commas_are_recorded_once_and_undone(run):
    output = run("n;gap\na;1,12\nb;1,42\nc;0.5\nd;2,0\n", GAP_RULES)
    assert output.read_column("gap") == ["1.12", "1.42", "0.5", "2.0"]
    assert output.manifest["changes"]["decimal_commas"] == [2]
    assert curator.undo(output.directory).gap.tolist() == ["1,12", "1,42", "0.5", "2,0"]


def test_spreadsheet_formulas_are_escaped(run):
    output = run("=h,gap\n=1+1,1\n-,2\n@x,-1\n", GAP_RULES)
    assert output.read_rows("clean.csv") == [["'=h", "gap"], ["'=1+1", "1"], ["-", "2"]]
    assert output.read_rows("rejected.csv")[1][:2] == ["'@x", "-1"]
    assert curator.undo(output.directory)["=h"].tolist() == ["=1+1", "-", "@x"]


def test_declared_formulas_are_retained_corrected_or_discarded(run):
    rules = "aliases: {host: LiCoO2}\ncolumns: {f: {type: formula, on_refusal: {ion: flag}}}"
    output = run("n,f\n1,TiO2\n2,Fe₂O₃\n3,LiFeP04\n4,SiOx\n5,Ni2+\n6,host\n", rules)
    assert output.read_column("f")[:4] == ["TiO2", "Fe2O3", "LiFePO4", "Ni2+"]
    assert output.rejected_rows == [4]
    counts = output.manifest["formulas"]["f"]
    assert (counts["discarded"], counts["unread"]) == ({"variable": 1}, {"ion": 1})


def test_undeclared_formulas_get_only_certain_corrections(run):
    output = run("formula,x\nTiO2,1\nFe₂O₃,2\nFe203,3\nSiOx,4\nNaCl,5\nBaTiO3,6\nZnO,7\n")
    assert output.read_column("formula")[:4] == ["TiO2", "Fe2O3", "Fe203", "SiOx"]
    assert [(record["row"], record["suggestion"]) for record in output.alarms] == [
        (3, "Fe2O3"),
        (4, None),
    ]


def test_a_dataframe_keeps_its_index_and_types_and_is_not_changed():
    frame = pd.DataFrame(
        {"k": [1, 0, 3], "gap": [1.5, 2.5, -1.0], 7: ["a", "b", "c"]}, index=["p", "p", "q"]
    )
    before = frame.copy()
    result = curator.curate(
        frame, {"columns": {"k": {"type": "int", "missing": 0}, "gap": {"range": [0, 9]}}}
    )
    expected = pd.DataFrame(
        {"k": pd.array([1, None], "Int64"), "gap": [1.5, 2.5], 7: ["a", "b"]}, index=["p", "p"]
    )
    pd.testing.assert_frame_equal(result.clean, expected)
    assert result.rejected.index.tolist() == ["q"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_named_index_is_saved_with_the_table(tmp_path):
    frame = pd.DataFrame({"formula": ["Si", "Ge"], "gap": [1.12, -1.0]}).set_index("formula")
    result = curator.curate(frame, {"columns": {"gap": {"range": [0, 9]}}}, rules_only=True)
    pd.testing.assert_frame_equal(result.clean, frame[:1])
    assert (result.save(tmp_path / "out") / "clean.csv").read_text() == "formula,gap\nSi,1.12\n"


def test_a_sparse_column():
    frame = pd.DataFrame({"gap": [1.5, None, -1.0]}, dtype="Sparse[float]")
    assert curator.check(frame, {"columns": {"gap": {"range": [0, 9]}}}).row.tolist() == [3]


def test_percentages_with_different_bases_are_not_merged(run):
    output = run("n,dopant (%)\na,5 wt%\nb,5 at%\nc,3\nd,4 %\ne,1\nf,2\ng,2\n")
    assert output.read_column("dopant (%)")[:4] == ["5 wt%", "5 at%", "3", "4"]
    assert [record["row"] for record in output.alarms] == [1, 2]


def test_limits_wholly_out_of_range_fail(run):
    output = run(
        "n,gap\na,>500\nb,320-340\nc,>5\nd,1\n", "columns: {gap: {range: [0, 20], limits: keep}}"
    )
    assert output.rejected_rows == [1, 2]


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        (["LaFeO3", "LaCrO3", "LMO"], "LMO"),
        (["LiFePO4", "LiNiO2", "LMO"], "LiMn2O4"),
        (["Cu10", "Cu15", "Cu20"], "Cu20"),
        (["CuO", "ZnO", "Cu20"], "Cu2O"),
    ],
)
def test_ambiguous_formula_is_repaired_only_with_column_evidence(written, clean):
    rules = {"columns": {"f": {"type": "formula", "on_fail": "repair"}}}
    rules["columns"]["f"]["on_refusal"] = {"ambiguous": "flag"}
    assert curator.curate(pd.DataFrame({"f": written}), rules, rules_only=True).clean.f[2] == clean


@pytest.mark.parametrize(
    "header", ["Voltage (V vs. Li/Li+)", "Potential vs. Li+/Li (mV)", "Voltage (V vs RHE)"]
)
def test_reference_electrode_is_ignored_in_headers(header):
    table = pd.DataFrame({header: [3.4, 3.9, 41000]})
    assert curator.check(table, "battery").query("severity != 'info'").row.tolist() == [3]


def test_an_exact_conversion_gains_no_digits(run):
    assert run("n,T (°C)\na,77 °F\nb,20\n").read_column("T (°C)") == ["25", "20"]


def test_censored_and_ambiguous_cells_are_described(run):
    output = run("n,x\na,1e-9\nb,<LOD\nc,10-7\nd,2e-8\n", "columns: {x: {type: float}}")
    censored, ambiguous = output.alarms
    assert "below the limit of detection" in censored["message"]
    assert float(ambiguous["suggestion"]) == 1e-7
