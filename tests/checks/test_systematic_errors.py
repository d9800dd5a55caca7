import numpy as np
import pandas as pd
import pytest

import curator


@pytest.fixture
def table():
    """200 synthetic samples from 20 papers."""
    generator, row_count = np.random.default_rng(0), 200
    a, c = (
        generator.normal(8.8, 0.2, row_count).round(4),
        generator.normal(22, 0.6, row_count).round(4),
    )
    return pd.DataFrame(
        {
            "id": [f"s{index}" for index in range(row_count)],
            "doi": [f"10.1000/{index // 10}" for index in range(row_count)],
            "a": a,
            "c": c,
            "modulus (GPa)": generator.normal(120, 20, row_count).round(2),
            "T (K)": generator.normal(300, 8, row_count).round(1),
            "density": generator.normal(3.2, 0.3, row_count).round(3),
        }
    )


def select_warnings(findings):
    return findings[findings.severity == "warning"]


def test_valid_table_has_no_warning(audit, table):
    assert select_warnings(audit(table)).empty


@pytest.mark.parametrize("number", [0, -1, 999, -999, 9999])
def test_a_placeholder_is_one_finding_and_hidden_from_later_checks(table, number):
    table.loc[5::8, "density"] = number
    findings = curator.curate(table).audit
    record, *cells = findings[findings.rule == "placeholder"].itertuples()
    assert pd.isna(record.row) and (record.column, record.severity) == ("density", "warning")
    assert "in 25 rows" in record.message and f"missing: [{number}]" in record.message
    assert [cell.row for cell in cells] == list(range(6, 201, 8))
    assert {cell.related["hypothesis"] for cell in cells} == {record.related["hypothesis"]}
    assert (findings.column == "density")[findings.row.isin(range(6, 201, 8))].sum() == 25


def test_valid_zeros_are_not_placeholders(audit, table):
    generator, is_absent = np.random.default_rng(1), np.arange(200) % 3 == 0
    table["band gap"] = generator.uniform(2, 4, 200).round(2) * (np.arange(200) % 4 > 0)
    table["Cr"] = generator.uniform(17, 19, 200).round(2) * (np.arange(200) % 5 > 0)
    table["occupancy_2"] = generator.uniform(0.05, 0.5, 200).round(2) * ~is_absent
    table["radius_2"] = generator.uniform(0.6, 1, 200).round(2) * ~is_absent
    table["valence"] = generator.integers(-2, 9, 200)
    assert select_warnings(audit(table)).empty


@pytest.mark.parametrize(
    ("column", "factor", "offset"),
    [("modulus (GPa)", 1000, 0), ("a", 0.1, 0), ("T (K)", 1, -273.15), ("density", 1000, 0)],
)
@pytest.mark.parametrize("rows", [range(30, 40), range(30, 80)])
def test_source_in_another_unit_gets_converted_suggestions(
    audit, table, column, factor, offset, rows
):
    expected = table.loc[rows, column].tolist()
    table.loc[rows, column] = (table.loc[rows, column] * factor + offset).round(6)
    findings = select_warnings(audit(table))
    assert set(zip(findings.rule, findings.column, strict=True)) == {("source-unit", column)}
    assert findings.row.tolist() == [row + 1 for row in rows]
    assert findings.suggestion.astype(float).tolist() == pytest.approx(expected)
    assert findings.related.iloc[0]["rows"] == list(range(32, 41))


def test_an_identity_shows_another_unit_in_a_column_that_spans_decades(audit, shared):
    table = pd.read_csv(shared / "data/estm.csv")
    mask = table.reference == table.reference[589]
    table.loc[mask, "electrical_conductivity(S/m)"] /= 100
    findings = select_warnings(audit(table)).query("stage == 'sample'")
    assert set(findings.column) == {"electrical_conductivity(S/m)"}
    assert set(findings.row - 1) == set(table.index[mask])


@pytest.mark.parametrize("rows", [[17], list(range(60, 66)), list(range(100, 150))])
def test_swapped_columns(audit, table, rows):
    expected = table.copy()
    table.loc[rows, ["a", "c"]] = table.loc[rows, ["c", "a"]].to_numpy()
    findings = select_warnings(audit(table))
    assert set(findings.rule) == {"swapped-columns"} and len(findings) == 2 * len(rows)
    for record in findings.itertuples():
        assert float(record.suggestion) == expected.loc[record.row - 1, record.column]


def test_duplicate_rows(audit, table):
    table.loc[50] = table.loc[3]
    table.iloc[8, 1:] = table.iloc[6, 1:]
    table.iloc[90, 2:] = table.iloc[20, 2:]
    findings = audit(table).query("rule != 'boxplot'")
    assert findings[["row", "rule", "severity"]].values.tolist() == [
        [9, "duplicate-row", "warning"],
        [51, "duplicate-row", "warning"],
        [91, "duplicate-row", "info"],
    ]
    assert [item["rows"] for item in findings.related] == [[7], [4], [21]]


def test_rows_equal_by_chance_are_not_duplicates(audit):
    levels = np.random.default_rng(0).integers(1, 5, (200, 3))
    assert audit(pd.DataFrame(levels, columns=["layers", "passes", "grade"])).empty


def test_values_filled_down_or_pasted(audit, table):
    table.loc[41:47, "a"] = table.a[40]
    table.loc[150:155, "c"] = table.c[20:26].to_numpy()
    findings = select_warnings(audit(table))
    assert findings.query("rule == 'filled-down' and column == 'a'").row.tolist() == [
        *range(42, 49)
    ]
    assert findings.query("rule == 'copied-values' and column == 'c'").row.tolist() == [
        *range(151, 157)
    ]
    assert len(findings) == 13


def test_a_cell_shared_by_different_samples_is_noted(audit, table):
    table.loc[99, ["a", "c"]] = table.loc[12, ["a", "c"]]
    (record,) = audit(table).query("rule == 'copied-values'").itertuples()
    assert (record.row, record.severity, record.related["rows"]) == (100, "info", [13])


def test_a_value_that_each_paper_repeats_is_not_filled_down(audit, table):
    table["density"] = table.density[::10].repeat(10).to_numpy()
    assert "filled-down" not in set(audit(table).rule)


def test_perovskite_zeros_are_placeholders(audit, shared):
    findings = select_warnings(audit(shared / "data/perovskites.csv")).query("stage == 'value'")
    assert findings.column.tolist() == ["v(A)", "v(B)", "l(A-O)(Å)", "l(B-O)(Å)"]
    assert findings.row.isna().all() and "365 rows" in findings.message.iloc[-1]


@pytest.mark.parametrize(
    "name",
    ["m2ax_elastic", "steel_strength", "nasicon_85", "obelix", "mp_batteries", "liion", "estm"],
)
def test_real_tables_raise_no_false_alarm(audit, shared, name):
    assert select_warnings(audit(shared / f"data/{name}.csv")).query("stage == 'sample'").empty
