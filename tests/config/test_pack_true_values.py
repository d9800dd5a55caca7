"""Packs accept true values and still report the wrong value beside them. All data is synthetic."""

from functools import cache

import pandas as pd
import pytest

import curator
from curator.api import summarize_check

load_rules = cache(curator.load_rules)


def build_table(text):
    headers, *rows = (line.split("|") for line in text.split("\n"))
    return pd.DataFrame(rows, columns=headers)


def curate_text(pack, text):
    return curator.curate(build_table(text), load_rules(pack), rules_only=True)


def get_failures(result):
    failures = result.audit[result.audit.severity != "info"]
    return list(zip(failures.row, failures.rule, strict=True))


def get_schema(pack, text):
    return summarize_check(build_table(text), load_rules(pack)).schema


TRANSPORT_AT_RT = "S @RT (uV/K)|σ at 25 °C (S/cm)|kappa (W/mK) at 300 K"
CASES = {
    "conditions select rows": (
        "thermoelectric",
        f"T (°C)|ZT|{TRANSPORT_AT_RT}\n500|1.5|100|1000|3\n27|0.1|100|1000|3\n25|0.9|100|1000|3",
        [(3, "figure-of-merit")],
    ),
    "header supplies the temperature": (
        "thermoelectric",
        f"T (K)|ZT at 300 K|{TRANSPORT_AT_RT}\n800|0.1|100|1000|3\n800|0.27|100|1000|3",
        [(2, "figure-of-merit")],
    ),
    "cryogenic header": ("thermoelectric", "kappa at 20 K (W/mK)\n10500", []),
    "peak values": (
        "thermoelectric",
        "T (K)|ZTmax|peak power factor (uW/cmK2)|kappa (W/mK)\n300|1.5|30|3\n300|15|30|3",
        [(2, "plausible-merit")],
    ),
    "hot conductor": ("ionic-conductor", "formula|T (K)|σ at 900 °C (S/cm)\nCeO2|298|0.2", []),
    "cold conductor": (
        "ionic-conductor",
        "formula|σ at RT (S/cm)\nLi3PS4|0.2",
        [(1, "plausible-at-room-temperature")],
    ),
    "fields at two temperatures": ("superconductor", "Hc1 at 2 K (mT)|Hc2 at 9 K (mT)\n170|20", []),
    "bounds in an equation": (
        "thermoelectric",
        "T (K)|S (uV/K)|σ (S/cm)|κ (W/mK)|ZT\n300|100|1000|3|<0.2\n300|100|1000|3|0.01-2\n"
        "300|100|1000|3|>1\n300|<150|1000|3|0.01\n300|50-150|>10|3|0.1\n300|10-20|1000|3|0.9",
        [(3, "figure-of-merit"), (6, "figure-of-merit")],
    ),
    "bounds in an inequality": (
        "superconductor",
        "formula|Tc (K)\nSn|370-380\nCu|<0.001\nNb|>5\nAl|>200\nV|5-500\nLaH10|240-250",
        [(1, "record-without-copper-or-hydrogen"), (4, "record-without-copper-or-hydrogen")],
    ),
    "bounds in a chain": (
        "ionic-conductor",
        "Ea (eV)\n0.001-40\n>30\n<0.01\n<0.5",
        [(2, "plausible-activation-energy"), (3, "plausible-activation-energy")],
    ),
    "bound at an open end": ("crystal", "a (Å)\n<0\n4.1\n5.2", [(1, "a")]),
    "uncertainty in a range": (
        "nasicon",
        "Occu_6b\n1.01(2)\n1.08(2)\n0.9\n-0.01 ± 0.02\n1.01\n0.8",
        [(2, "Occu_6b"), (5, "Occu_6b")],
    ),
    "uncertainty in an inequality": (
        "mechanical",
        "Poisson ratio\n0.51(2)\n0.56(2)\n0.51",
        [(2, "poisson-bounds"), (3, "poisson-bounds")],
    ),
    "inverted gaps": (
        "band-gap",
        "formula|Eg (eV)\nHgSe|-0.27\nCd3As2|-0.19\nSi|-1.12\nSnO2|-1\nHgS|-21",
        [(3, "gap-sign"), (4, "gap-sign"), (5, "gap")],
    ),
    "anion from the formula": (
        "perovskite",
        "formula|rA|rB|t\nRbCaF3|1.72|1.00|0.926\nBaZrS3|1.61|0.72|0.953\nKIO3|1.64|0.95|0.915\n"
        "CH3NH3PbI3|2.17|1.19|0.912\nSrTaO2N|1.44|0.64|0.97\nCsPbCl3|1.88|1.19|0.95",
        [(6, "tolerance-factor")],
    ),
    "anion unknown": ("perovskite", "rA|rB|t\n1.88|1.19|0.851", []),
    "anion from its site": (
        "perovskite",
        "X|rA|rB|t\nI|1.88|1.19|0.851\nF|1.88|1.19|0.851",
        [(2, "tolerance-factor")],
    ),
    "empty site": (
        "perovskite",
        "formula|rA\nScF3|0\nBaZrO3|0\nSrZrO3|1.44",
        [(2, "occupied-a-site")],
    ),
    "standard electrode": (
        "battery",
        "E (V)|potential (V vs. Ag/AgCl)|capacity|energy density\n1|-0.8|100|50\n1|-8|100|50",
        [(2, "plausible-potential")],
    ),
    "metal electrode": ("battery", "voltage (V vs. Li/Li+)\n-0.8", [(1, "positive-voltage")]),
    "first cycle": (
        "battery",
        "formula|ICE (%)|CE (%)\nNa0.6MnO2|160|160\nLiCoO2|95|160",
        [(2, "plausible-efficiency")],
    ),
    "incomplete cells": (
        "crystal",
        "space group|a|c|V\nI4/mmm|3.25||52.3\nFm-3m|4.05||66.4\n"
        "R-3m|4.75|4.75|70.8\nFm-3m|4.05||76.4",
        [(4, "right-angled-volume")],
    ),
    "porous sample": ("crystal", "formula|Z|V|density (measured)\nMgO|4|74.7|3.1", []),
    "incomplete elastic constants": ("mechanical", "C11|C12|C13|C44|B\n100|20|90|30|80", []),
    "deuteride": ("superconductor", "formula|Tc (K)\nLaD10|180", []),
    "prefixed headers": (
        "mechanical",
        "Property: yield strength (MPa)|properties.UTS (GPa)\n700|0.5\n300|0.5",
        [(1, "yields-before-breaking")],
    ),
}


@pytest.mark.parametrize(("pack", "text", "expected"), CASES.values(), ids=CASES)
def test_only_wrong_values_are_reported(pack, text, expected):
    assert get_failures(curate_text(pack, text)) == expected


def test_conflicting_conditions_are_reported_as_not_evaluated():
    schema = get_schema("thermoelectric", "σ at 300 K (S/cm)|ρ at 700 K (mΩ cm)\n1000|3")
    assert "do not state the same conditions" in schema.skipped_rules["resistivity"]


def test_charges_become_numbers_and_mixed_valences_ranges(tmp_path):
    result = curate_text("perovskite", "v(A)|v(B)\n2+|IV\n³⁺|+3\n2|3+/5+\n1-|2−")
    assert get_failures(result) == []
    assert result.clean.fillna(99).to_numpy().tolist() == [
        [2, 4, 99, 99],
        [3, 3, 99, 99],
        [2, 99, 3, 5],
        [-1, -2, 99, 99],
    ]


def test_a_value_within_its_uncertainty_is_written(run):
    output = run("id,Occu_6b\na,1.01(2)\nb,0.5\n", None, "-r", "nasicon")
    assert output.read_column("Occu_6b") == ["1.01", "0.5"]


def test_a_range_in_a_rule_file_stays_strict(run):
    assert run("id,x\na,1.01(2)\nb,0.5\n", "columns: {x: {range: [0, 1]}}").rejected_rows == [1]


def test_a_rule_file_rejects_a_kept_range(run):
    rules = "{columns: {x: {limits: keep}}, rules: [{name: small, check: x < 10}]}"
    assert run("id,x\na,20-30\nb,5-30\nc,1\n", rules).rejected_rows == [1]


@pytest.mark.parametrize(
    ("pack", "text", "name", "is_bound"),
    [
        ("mechanical", "Cr|Ni|B|E (GPa)\n18|8|2|200", "bulk_modulus", False),
        ("mechanical", "C (wt%)|Si (wt%)|YS|B\n0.2|0.3|400|0.002", "bulk_modulus", False),
        ("mechanical", "Al|Co|phase|B|G\n20|20|fcc|150|80", "bulk_modulus", True),
        ("mechanical", "Cr|Ni|B (GPa)\n18|8|160", "bulk_modulus", True),
        ("mechanical", "No|B|K|G\n1|150|150|80", "bulk_modulus", True),
        ("crystal", "a|Cr|Mo|V\n2.87|5|1|1", "volume", False),
        ("crystal", "a|c|V|P\n3|5|45|2", "volume", True),
        ("crystal", "a|mn|c|si\n2.87|1|0.2|0.3", "c", False),
        ("superconductor", "Fe|As|P|Tc\n2|1.4|0.6|30", "pressure", False),
        ("perovskite", "formula|ra|rb\nSrTiO3|1.44|0.605", "rB", True),
        ("perovskite", "rA|X\n1.44|0.2", "X_site", False),
        ("crystal", "A (Å)\n4.1", "a", True),
        ("thermoelectric", "ZT|Sintering: temperature (K)\n1|900", "T", False),
    ],
)
def test_neighbors_and_units_decide_a_short_header(pack, text, name, is_bound):
    assert (name in get_schema(pack, text).columns_by_name) == is_bound
