import csv
import math
import warnings
from collections import Counter

import pytest

from curator.chemistry import parse_formula_column
from curator.chemistry.balance import compute_charge_imbalance


def parse_shared_column(shared, table, header):
    with (shared / "data" / f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
        return parse_formula_column(row[header] for row in csv.DictReader(file))


@pytest.mark.parametrize(
    ("table", "header"),
    [
        ("mp_batteries", "Formula Charge"),
        ("mp_batteries", "Formula Discharge"),
        ("perovskites", "Compound"),
        ("seko_melting", "Compound"),
        ("steel_strength", "formula"),
        ("estm", "Formula"),
        ("m2ax_elastic", "M2AXphase"),
    ],
)
def test_valid_formulas_are_parsed_as_pymatgen_reads_them(shared, table, header):
    from pymatgen.core import Composition

    formulas = parse_shared_column(shared, table, header)
    assert {formula.verdict for formula in formulas} == {"ok"}
    assert sum(bool(formula.warning) for formula in formulas) <= 0.005 * len(formulas)
    with warnings.catch_warnings(action="ignore"):
        for text, composition in {f.text: f.composition for f in formulas}.items():
            assert composition == pytest.approx(Composition(text).get_el_amt_dict()), text


def test_quoted_formulas_are_recovered(shared):
    quoted = [f for f in parse_shared_column(shared, "liion", "composition") if '"' in f.text]
    assert len(quoted) == 83
    assert all(f.composition and not f.guessed and '"' not in f.corrected for f in quoted)


@pytest.mark.parametrize(
    ("table", "header", "rows"),
    [("liion", "composition", {355, 404}), ("obelix", "Reduced Composition", {577})],
)
def test_charge_balance_finds_the_known_entry_errors_and_little_else(shared, table, header, rows):
    imbalances = [
        compute_charge_imbalance(f.composition) for f in parse_shared_column(shared, table, header)
    ]
    flagged_rows = {row for row, imbalance in enumerate(imbalances, 1) if imbalance > 0.05}
    assert rows <= flagged_rows
    assert len(flagged_rows) < 0.02 * len(imbalances)
    assert sum(map(math.isnan, imbalances)) < 0.05 * len(imbalances)


def test_damaged_superconductors_are_reported(shared):
    formulas = {f.text: f for f in parse_shared_column(shared, "supercon_stanev", "name")}
    assert formulas["Y1Ba2Cu3O6050"].suggestion == "Y1Ba2Cu3O6.050"
    assert formulas["Pr185Ce0.15Cu1O4"].suggestion == "Pr1.85Ce0.15Cu1O4"
    assert formulas["Eu1.45Pr0.05Ce0.5Sr2Cu2Nb1O10=z"].verdict == "rejected"
    assert formulas["Sm1Ba-1Cu3O6.94"].verdict == "rejected"
    assert formulas["Bi1Sr1Cu1OY"].reason == "variable"
    assert sum(bool(f.warning) or f.guessed for f in formulas.values()) < 10


def test_text_mined_names(shared):
    verdicts = Counter(
        f.verdict for f in parse_shared_column(shared, "battery_cde_eval100", "Name")
    )
    assert verdicts == {"ok": 47, "corrected": 32, "rejected": 21}
