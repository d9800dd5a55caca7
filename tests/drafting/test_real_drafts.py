import re

import numpy as np
import pandas as pd
import pytest

import curator

TABLES = {
    **dict.fromkeys(["carbon24_structures.csv", "formation_enthalpy_expt.csv"], None),
    **dict.fromkeys(["battery_cde_eval100.csv", "citrine_thermal_conductivity.csv"], None),
    **dict.fromkeys(["laskowski.csv", "seko_melting.csv", "coogan_2014_supplement.xlsx"], None),
    "stresseng_evaluation.xlsx": None,
    "estm.xlsx": "thermoelectric",
    "liion.csv": "ionic-conductor",
    "m2ax_elastic.csv": "mechanical",
    "mp_batteries.csv": "battery",
    "nasicon_90_raw.csv": "nasicon",
    "obelix.csv": "ionic-conductor",
    "perov5_structures.csv": "band-gap",
    "perovskites.csv": "perovskite",
    "steel_strength.csv": "alloy",
    "supercon_stanev.csv": "superconductor",
}
SHEETS = {"coogan_2014_supplement.xlsx": "Sheet1", "stresseng_evaluation.xlsx": "Table Evaluation"}


def list_equation_columns(draft):
    """The columns of each equation."""
    checks = (rule["check"] for rule in draft.rules["rules"] if "check" in rule)
    return [set(re.findall(r"\w+", check)) & set(draft.rules["columns"]) for check in checks]


@pytest.mark.parametrize(("name", "pack"), TABLES.items())
def test_draft_rejects_no_row_of_its_table(shared, tmp_path, name, pack):
    table, path, sheet = shared / "data" / name, tmp_path / "rules.yaml", SHEETS.get(name)
    assert curator.init(table, path, sheet=sheet).packs == ([pack] if pack else [])
    assert "error" not in set(curator.check(table, path, sheet=sheet).severity)


def test_the_identities_of_nasicon(shared):
    equations = list_equation_columns(curator.init(shared / "data" / "nasicon_85.csv"))
    assert {"V", "a", "c"} in equations
    assert {"C_Na", "Occu_6b", "Occu_18e", "Occu_36f"} in equations
    assert {"Min_BT", "BT1", "BT2"} in equations
    assert {"Entropy_Na", "Entropy_6b", "Entropy_18e", "Entropy_36f"} in equations


def test_the_identities_of_thermoelectrics(shared):
    power_factor, figure_of_merit = list_equation_columns(
        curator.init(shared / "data" / "estm.csv")
    )
    assert power_factor == {"PF", "S", "sigma"}
    assert figure_of_merit in ({"ZT", "PF", "T", "kappa"}, {"ZT", "S", "sigma", "T", "kappa"})


@pytest.mark.parametrize("name", ["nasicon_85.csv", "estm.csv"])
def test_shuffled_columns_yield_no_equation(shared, name):
    rng = np.random.default_rng(0)
    table = pd.read_csv(shared / "data" / name, dtype=str).apply(
        lambda cells: rng.permutation(list(cells))
    )
    assert not list_equation_columns(curator.init(table))
