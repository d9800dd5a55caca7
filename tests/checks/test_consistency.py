"""Chemistry across columns. The tables are synthetic, built from textbook values."""

import numpy as np
import pandas as pd
import pytest

from curator.api import _load_dataset
from curator.checks.consistency.planning import plan_consistency_checks
from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.core.findings import Findings
from curator.pipeline.execution import execute_checks
from curator.pipeline.executor import InMemoryExecutor

STEMS = ["meth", "eth", "prop", "but", "pent", "hex", "hept", "oct", "non", "dec", "undec", "dodec"]
SYMBOLS = [
    "H",
    "He",
    "Li",
    "Be",
    "B",
    "C",
    "N",
    "O",
    "F",
    "Ne",
    "Na",
    "Mg",
    "Al",
    "Si",
    "P",
    "S",
    "Cl",
    "Ar",
    "K",
    "Ca",
]
MELTING_POINTS = {
    **{"Li": 180.5, "Na": 97.8, "Mg": 650, "Al": 660.3, "K": 63.5, "Ca": 842, "Ti": 1668},
    **{"Fe": 1538, "Ni": 1455, "Cu": 1084.6, "Zn": 419.5, "Ag": 961.8, "Sn": 231.9, "W": 3422},
    **{"Au": 1064.2, "Pb": 327.5},
}


def find_faults(table):
    """Run only the consistency checks, so that no other check explains a cell first."""
    dataset = _load_dataset(table, RuleSet(), TableOptions())
    execute_checks(InMemoryExecutor(dataset), list(plan_consistency_checks(dataset.schema)))
    return [
        (record["row"], record["column"], record["rule"], record["suggestion"])
        for record in Findings.concat(dataset.log).iter_records()
    ]


def build_alkanes():
    counts = range(1, len(STEMS) + 1)
    return pd.DataFrame(
        {
            "name": [f"{stem}ane" for stem in STEMS],
            "formula": [f"C{n}H{2 * n + 2}" for n in counts],
            "MW": [f"{12.011 * n + 1.008 * (2 * n + 2):.2f}" for n in counts],
        }
    )


def build_named_masses():
    return build_alkanes().drop(columns="formula")


def build_unnamed_masses():
    return build_alkanes().drop(columns="name")


def build_smiles():
    return build_alkanes()[["formula"]].assign(SMILES=["C" * n for n in range(1, 13)])


def build_complexes():
    metals = ["Mg", "Ca", "Sr", "Ba", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Cd", "Pb"]
    names, formulas = [f"{m}(Gly)+" for m in metals], [f"{m}C2H4NO2+" for m in metals]
    return pd.DataFrame({"name": names, "formula": formulas})


def build_ions():
    charges = {"Li": 1, "Na": 1, "K": 1, "Mg": 2, "Ca": 2, "Sr": 2, "Ba": 2, "Al": 3, "La": 3}
    ions = [f"{symbol}{charge}+".replace("1+", "+") for symbol, charge in charges.items()]
    return pd.DataFrame({"formula": ions * 3, "q": list(map(str, charges.values())) * 3})


def build_perovskites():
    formulas = [
        f"{a}{b}O3" for a in ("Mg", "Ca", "Sr", "Ba") for b in ["Ti", "Zr", "Hf", "Sn", "Ge", "Si"]
    ]
    return pd.DataFrame({"formula": formulas})


def build_elements():
    values = list(map(str, MELTING_POINTS.values()))
    return pd.DataFrame({"element": list(MELTING_POINTS), "mp": values})


def build_annotated_elements():
    return build_elements().assign(mp=lambda table: table.mp + " degrees")


def build_configurations():
    def format_configuration(count):
        parts = []
        for subshell, capacity in (
            ("1s", 2),
            ("2s", 2),
            ("2p", 6),
            ("3s", 2),
            ("3p", 6),
            ("4s", 2),
        ):
            parts += [f"{subshell}{min(count, capacity)}"] * (count > 0)
            count -= capacity
        return " ".join(parts)

    return pd.DataFrame({"symbol": SYMBOLS, "ec": list(map(format_configuration, range(1, 21)))})


def build_rock_salts():
    """Alkali halides, with the lattice constants that their ionic radii give."""
    cations = {"Li": (6.94, 0.76), "Na": (22.99, 1.02), "K": (39.10, 1.38), "Rb": (85.47, 1.52)}
    anions = {"F": (19.0, 1.33), "Cl": (35.45, 1.81), "Br": (79.90, 1.96), "I": (126.9, 2.2)}
    rows = [
        (cation + anion, "4", f"{volume:.2f}", f"{4 * (mass + anion_mass) / 0.6022 / volume:.3f}")
        for cation, (mass, radius) in cations.items()
        for anion, (anion_mass, anion_radius) in anions.items()
        for volume in [(2 * (radius + anion_radius)) ** 3]
    ]
    return pd.DataFrame(rows * 3, columns=["formula", "Z", "volume", "density"])


def build_cells():
    return build_rock_salts().drop(columns="density")


def build_formation_energies():
    rows = []
    for count in range(1, 25):
        enthalpy, entropy = -42.3 - 20.6 * count, 152 + 39.1 * count
        elements = 5.74 * count + 130.68 * (count + 1)
        gibbs = enthalpy - 0.29815 * (entropy - elements)
        rows.append(
            (f"C{count}H{2 * count + 2}", *(f"{x:.1f}" for x in (enthalpy, gibbs, entropy)))
        )
    return pd.DataFrame(rows, columns=["formula", "dHf (kJ/mol)", "dGf (kJ/mol)", "S"])


def build_analyses():
    generator = np.random.default_rng(0)
    minor = generator.normal([15, 9, 7, 5], 1, (40, 4)).round(2)
    silica = (100 - minor.sum(1) + generator.normal(0, 0.5, 40)).round(2)
    table = pd.DataFrame(np.c_[silica, minor], columns=["SiO2", "Al2O3", "FeO", "CaO", "MgO"])
    table.loc[4] = [63.6, 15.25, 9.1, 7.0, 5.1]
    return table.astype(str)


def build_totals():
    table = build_analyses()
    return table.assign(Total=table.astype(float).sum(axis=1).map("{:.2f}".format))


def build_form_factors():
    generator = np.random.default_rng(0)
    numbers = np.arange(1, 21)
    parts = (generator.dirichlet([20] * 3, 20) * (numbers - 0.25)[:, None]).round(4)
    table = pd.DataFrame(parts, columns=["a1", "a2", "a3"]).assign(c=numbers - parts.sum(1))
    return table.map("{:.4f}".format).assign(element=SYMBOLS)


def build_mixtures():
    rows = [
        (f"blend {chr(65 + group)}", str(share))
        for group in range(12)
        for share in (41 + group, 37, 22 - group)
    ]
    return pd.DataFrame(rows, columns=["blend", "wt%"])


def build_isotopes():
    numbers = range(112, 136)
    masses = [f"{number - 0.095:.3f}" for number in numbers]
    return pd.DataFrame({"mass number": list(map(str, numbers)), "mass": masses})


@pytest.mark.parametrize(
    ("build_table", "row", "column", "text", "rule", "suggestion"),
    [
        (build_alkanes, 6, "formula", "C6H12", "formula-name", "C6H14"),
        (build_alkanes, 6, "name", "2-methylhexane", "formula-name", None),
        (build_alkanes, 6, "MW", "68.18", "molar-mass", "86.18"),
        (build_named_masses, 6, "MW", "861.8", "molar-mass", "86.18"),
        (build_unnamed_masses, 6, "formula", "C7H14", "molar-mass", "C6H14"),
        (build_smiles, 3, "formula", "C4H8", "formula-name", None),
        (build_complexes, 2, "formula", "CaC3H4NO2+", "formula-name", None),
        (build_ions, 4, "q", "3", "charge", "2"),
        (build_perovskites, 7, "formula", "CaZr2O3", "charge-balance", None),
        (build_elements, 10, "mp", "1804.6", "element-reference", "1084.6"),
        (build_annotated_elements, 8, "mp", "153.8 degrees", "element-reference", "1538 degrees"),
        (build_elements, 8, "mp", "0", "element-reference", None),
        (build_configurations, 7, "ec", "[He] 2s2 2p4", "electron-count", None),
        (build_isotopes, 9, "mass", "191.905", "mass-number", "119.905"),
        (build_rock_salts, 6, "density", "21.41", "density", "2.141"),
        (build_cells, 6, "Z", "1", "volume-per-atom", None),
        (build_formation_energies, 6, "dHf (kJ/mol)", "165.9", "gibbs-energy", "-165.9"),
        (build_analyses, 5, "Al2O3", "1525", "sum", "15.25"),
        (build_totals, 5, "Al2O3", "12.55", "sum", "15.25"),
        (build_form_factors, 9, "c", "-0.2500", "sum", "0.2500"),
        (build_mixtures, 2, "wt%", "73", "sum", "37"),
    ],
)
def test_wrong_cell_is_named(build_table, row, column, text, rule, suggestion):
    table = build_table()
    assert find_faults(table) == []
    table.loc[row - 1, column] = text
    assert find_faults(table) == [(row, column, rule, suggestion)]


def test_default_run_flags_without_changing_data(audit):
    table = build_alkanes()
    table.loc[5, "formula"] = "C6H12"
    findings = audit(table)
    assert findings[findings.rule == "formula-name"].row.tolist() == [6]
    assert findings.new.isna().all()


def test_relation_that_many_rows_break_is_not_applied():
    masses = build_unnamed_masses()
    masses.loc[:4, "MW"] = "1000"
    salts = build_perovskites()
    salts.loc[:3, "formula"] = ["NaTiO3", "KZrO3", "LiHfO3", "CsSiO3"]
    assert find_faults(masses) == find_faults(salts) == []


def test_exchanged_axes_are_restored():
    table = build_cells().assign(alpha="90", beta="90", gamma="90")
    short = (table.pop("volume").astype(float) / 1.6) ** (1 / 3)
    table["a"] = table["b"] = short.map("{:.3f}".format)
    table["c"] = (short * 1.6).map("{:.3f}".format)
    a, c = table.loc[5, ["a", "c"]]
    table.loc[5, ["a", "b", "c"]] = c, c, a
    expected = zip("abc", (a, a, c), strict=True)
    assert find_faults(table) == [(6, name, "volume-per-atom", text) for name, text in expected]


def test_computed_compounds_need_not_balance():
    table = build_perovskites().assign(id=[f"mp-{number}" for number in range(24)])
    table.loc[6, "formula"] = "CaZr2O3"
    assert find_faults(table) == []


def test_other_source_is_not_a_fault():
    table = build_elements()
    table.loc[6, "mp"] = "1725"  # an older value for titanium
    assert find_faults(table) == []


def test_group_sum_is_found_beyond_the_sample():
    table = pd.DataFrame(
        {"blend": [f"b{index // 3}" for index in range(30_000)], "wt%": ["52", "37", "11"] * 10_000}
    )
    table.loc[29_998, "wt%"] = "73"
    assert find_faults(table) == [(29_999, "wt%", "sum", "37")]


@pytest.mark.parametrize("text", ["", "inf", "-1", "0", "1e300", "junk"])
@pytest.mark.parametrize(
    "build_table",
    [build_alkanes, build_elements, build_rock_salts, build_formation_energies, build_totals],
)
def test_degenerate_row_leaves_other_rows_unflagged(build_table, text):
    table = build_table()
    table.iloc[2, 1:] = text
    assert {row for row, *_ in find_faults(table)} <= {3}


@pytest.mark.parametrize(("column", "text"), [("alpha", "9.0"), ("b", "1.400")])
def test_wrong_angle_or_axis_is_blamed_for_the_volume(column, text):
    table = build_cells().assign(alpha="90", beta="90", gamma="90")
    edges = table.pop("volume").astype(float) ** (1 / 3)
    table["a"] = table["b"] = table["c"] = edges.map("{:.3f}".format)
    table.loc[5, column] = text
    assert find_faults(table) == [(6, column, "volume-per-atom", None)]
