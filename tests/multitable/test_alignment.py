"""Which values share a merged row and a merged column."""

import numpy as np
import pandas as pd
import pytest

import curator


def list_rows(result, *headers):
    frame = result.merged[list(headers)].astype(object)
    return sorted(frame.where(frame.notna(), None).itertuples(index=False, name=None), key=str)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("LiLa(TiO3)2", "Li0.5La0.5TiO3", True),
        ("Fe₂O₃", "O3Fe2", True),
        ("Fe30Ni70", "Ni0.7Fe0.3", True),
        ("LiNi1/3Mn1/3Co1/3O2", "LiNi0.333Mn0.333Co0.333O2", True),
        ("alumina", "Al2O3", True),
        ("ZnO:Al", "Al-doped ZnO", True),
        ("Bi-2212", "bi–2212", True),
        ("YBa2Cu3O6.95", "YBa2Cu3O6.96", False),
        ("α-Fe2O3", "γ-Fe2O3", False),
        ("TiO2 (anatase)", "TiO2", False),
        ("Zn0.9999Al0.0001O", "ZnO", False),
        ("Cu-30%Zn", "Cu-40%Zn", False),
        ("C60", "C", False),
        ("C6H6", "C2H2", False),
    ],
)
def test_materials(first, second, is_same):
    table = pd.DataFrame({"formula": [first, second, "GaAs", "InP"], "gap (eV)": [2, 2.01, 1, 1]})
    assert len(curator.merge(table).merged) == 4 - is_same


def test_long_and_wide_tables_with_other_headers_and_units(merge_tables):
    result = merge_tables(
        """
        material,property,value,unit
        LiFePO4,voltage,3.45,V
        LiFePO4,Capacity,160,mAh/g
        LiCoO2,capacity,0.14,Ah/g
        LiCoO2,capacity,2.1,V
        LiCoO2,capacity,150,
        LiCoO2,capacity,145,mAh/g
        """,
        """
        compound,Voltage (mV)
        FeLiO4P,3420
        LiCoO2,3900
        """,
    )
    (voltage,) = result.merged.filter(regex=r"oltage \(mV")
    assert list_rows(result, voltage, "Voltage_count") == [(3420, 2), (3900, 1)]
    (capacity,) = result.merged.filter(regex=r"apacity \(mAh/g")
    assert sorted(result.merged[capacity]) == [140, 160]
    unused = result.provenance.query("not used")
    assert unused["row"].tolist() == [4, 5] and unused["merged_row"].isna().all()


def test_lists_are_split_and_bounds_do_not_vote(merge_tables):
    result = merge_tables(
        """
        material,property,value,unit
        Zn2SnO4,capacity,521.4 and 448.0,mAh/g
        SnO2,capacity,"790, 781 and 800",mAh/g
        TiO2,capacity,<170,mAh/g
        TiO2,capacity,168,mAh/g
        x = 0.10,capacity,120,mAh/g
        """
    )
    assert result.provenance["value"].dropna().tolist() == [521.4, 448, 790, 781, 800, 168, 120]
    assert list_rows(result, "formula", "capacity_status", "capacity_count") == [
        ("SnO2", "agreed", 3),
        ("TiO2", "single", 1),
        ("Zn2SnO4", "conflict", 2),
    ]


def test_a_list_in_a_declared_column_is_checked_value_by_value(merge_tables):
    rules = {"columns": {"gap": {"unit": "eV", "range": [0, 9]}}}
    result = merge_tables("formula,gap (eV)\nZnO,3.3 and 33\nGaAs,1.42\nInP,1.3", rules=rules)
    assert ("ZnO", 3.3, 1) in list_rows(result, "formula", "gap (eV)", "gap_count")


def test_temperatures_align_within_the_tolerance(merge_tables):
    tables = (
        "formula,T (K),Seebeck (µV/K)\nPbTe,298,180\nPbTe,500,250\nPbTe,520,260\nPbTe,400-450,1",
        "formula,temperature (°C),Seebeck (µV/K)\nPbTe,RT,181\nPbTe,229,252\nPbTe,27,183",
        "formula,Seebeck (µV/K)\nPbTe,182",
        "formula,Seebeck at 520 K (µV/K)\nPbTe,262",
    )
    result = merge_tables(*tables)
    assert result.merged.iloc[:, 1].tolist() == [298.15, 500, 520]
    assert result.merged["Seebeck_count"].tolist() == [4, 2, 2]
    wider = merge_tables(*tables, tolerances={"T": 25})
    assert wider.merged["Seebeck_count"].tolist() == [4, 4]


def test_a_long_series_does_not_chain_into_one_row():
    table = pd.DataFrame({"formula": "VO2", "T (K)": np.arange(500, 600, 4), "density": 4.5})
    assert curator.merge(table).merged["density_count"].tolist() == [3] * 8 + [1]


def test_methods_phases_and_named_columns_stay_apart(merge_tables):
    table = """
        formula,method,phase,film,gap (eV)
        TiO2,PBE,rutile,no,1.8
        TiO2,optical,rutile,no,3.0
        TiO2,Optical,Rutile,yes,3.05
        TiO2,optical,anatase,no,3.2
        ZnO,,,no,3.4
        """
    assert sorted(merge_tables(table).merged["gap_count"]) == [1, 1, 1, 2]
    assert len(merge_tables(table, by="film").merged) == 5


def test_space_groups_separate_only_where_several_are_stated(merge_tables):
    result = merge_tables(
        "formula,space group,density (g/cm3)\nZnS,F-43m,4.09\nZnS,P63mc,4.08\nNaCl,Fm-3m,2.17",
        "formula,space group number,density (g/cm3)\nZnS,216,4.1\nKCl,225,1.98",
        "formula,density (g/cm3)\nNaCl,2.16\nKBr,2.75\nZnS,4.08",
    )
    rows = list_rows(result, "formula", "space group", "density_count")
    assert {("ZnS", "216", 2), ("ZnS", "186", 1), ("NaCl", "225", 2)} < set(rows)
    assert [row[0] for row in rows].count("ZnS") == 2


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("band gap (eV)", "Eg (meV)", True),
        ("Bandgap [eV]", "measured gap (eV)", True),
        ("band gap (eV)", "calculated band gap (eV)", False),
        ("direct gap (eV)", "indirect gap (eV)", False),
        ("band gap PBE (eV)", "band gap HSE (eV)", False),
        ("a (Å)", "c (Å)", False),
        ("melting point (K)", "Tm (°C)", True),
        ("melting point (K)", "boiling point (K)", False),
    ],
)
def test_properties(merge_tables, first, second, is_same):
    result = merge_tables(*(f"formula,{header}\nZnO,3\nGaN,4" for header in (first, second)))
    assert len(result.merged.filter(like="_status").columns) == 2 - is_same


def test_a_column_without_name_or_unit_is_identified_by_its_values(merge_tables):
    values = {f"Li{count}SiO4": (count + 1.25) * 1e-5 for count in range(1, 13)}
    named = "formula,ionic conductivity (S/cm)\n" + "".join(
        f"{k},{v:.4g}\n" for k, v in values.items()
    )
    headerless = "".join(
        f"{k},{v * 1000:.4g},{index}.5\n" for index, (k, v) in enumerate(values.items())
    )
    result = merge_tables(named, headerless + "Li3N,0.5,7.5")
    assert list(result.merged.filter(like="_status")) == ["ionic conductivity_status"]
    assert ("Li3N", 5e-4) in list_rows(result, "formula", "ionic conductivity (S/cm)")
    assert set(result.merged["ionic conductivity_count"]) == {1}


def test_close_values_settle_an_ambiguous_symbol_and_otherwise_give_a_note(merge_tables):
    named = "formula,Curie temperature (K)\nFe,1043\nCo,1388\nNi,627"
    cells = "\nFe,1040\nCo,1394\nNi,631"
    assert merge_tables(named, "formula,Tc (K)" + cells).merged.iloc[:, 3].tolist() == [2] * 3
    result = merge_tables(named, "formula,onset (K)" + cells)
    assert len(result.merged.filter(like="_status").columns) == 2
    assert "`onset (K)` of b.csv is close to" in repr(result)


def test_a_missing_unit_is_inferred_from_shared_materials(merge_tables):
    result = merge_tables(
        "formula,melting point (K)\nNaCl,1074\nKCl,1043\nKBr,1007",
        "formula,melting point\nNaCl,803\nKCl,772\nKBr,730\nLiF,845",
    )
    assert ("LiF", 1118.15) in list_rows(result, "formula", "melting point (K)")


def test_rules_apply_to_the_sources_that_have_their_columns(merge_tables):
    rules = {
        "columns": {"hardness": {"from": "H", "unit": "GPa", "range": [0, 150]}},
        "rules": [{"name": "soft", "check": "hardness < stiffness"}],
    }
    tables = (
        "formula,H,stiffness (GPa)\nSiC,25,410\nTiN,200,450\nWC,22,7",
        "formula,density\nSiC,3.2\nWC,15.6",
    )
    result = merge_tables(*tables, rules=rules)
    assert list_rows(result, "formula", "hardness (GPa)") == [("SiC", 25), ("WC", None)]


@pytest.mark.parametrize(
    ("second", "options", "fragments", "remedy"),
    [
        (
            "code,gap (eV)\nk1,3\nk2,4",
            [],
            ["b.csv", "`code`", "--column formula=HEADER", "--by"],
            ["--column", "formula=code"],
        ),
        (
            "formula,gap\nZnS,3.6\nGaP,2.3",
            [],
            ["`gap` of b.csv", "`gap (eV)` of a.csv", "--unit gap=UNIT"],
            ["--unit", "gap=eV"],
        ),
        (
            "formula,gap (mm)\nZnS,3\nGaP,2",
            [],
            ["`gap (mm)` of b.csv", "--column NAME="],
            ["--column", "clearance=gap (mm)"],
        ),
        ("formula,color\nZnS,white\nGaP,orange", [], ["b.csv", "`color`", "--column"], None),
        (
            "formula,gap (eV)\nZnS,3.6\nGaP,2",
            ["--by", "formla"],
            ["--by", "Did you mean `formula`"],
            None,
        ),
        (
            "formula,gap (eV)\nZnS,3.6\nGaP,2",
            ["--tolerance", "gap=wide"],
            ["--tolerance", "5%"],
            None,
        ),
    ],
)
def test_errors_name_the_columns_and_the_option(
    cli, write_tables, tmp_path, second, options, fragments, remedy
):
    arguments = [
        "merge",
        *write_tables("formula,gap (eV)\nZnO,3.4\nGaN,3.4", second),
        "-o",
        tmp_path / "out",
    ]
    output = cli(*arguments, *options, status=2).output
    assert all(fragment in output for fragment in fragments), output
    assert not (tmp_path / "out").exists()
    if remedy:
        cli(*arguments, *remedy)
        assert len(pd.read_csv(tmp_path / "out/merged.csv")) == 4


@pytest.mark.parametrize(
    ("temperatures", "row_count", "fragment"),
    [
        ((25, 60, 100, 150, 200), 60, "is taken to be in °C"),
        ((300, 400, 500, 600, 700), 60, "is taken to be in K"),
        ((2, 5, 10, 25, 40), 72, "states no unit"),
        ((25, 50, 100, 200, 300), 72, "states no unit"),
    ],
)
def test_temperature_unit_of_series(merge_tables, temperatures, row_count, fragment):
    formulas = [f"Mg{count}Zn{13 - count}O13" for count in range(1, 13)]
    rows = [f"{formula},{value},3.5" for formula in formulas for value in temperatures]
    result = merge_tables(
        "\n".join(["formula,temperature,gap (eV)", *rows]),
        "\n".join(["formula,gap (eV)", *(f"{formula},3.52" for formula in formulas)]),
    )
    assert len(result.merged) == row_count
    assert fragment in str(result)


def test_some_values_at_300_do_not_hide_celsius(merge_tables):
    rows = [f"Mg{count}ZnO{count + 1},{25 if count > 3 else 300},3.5" for count in range(1, 19)]
    result = merge_tables("\n".join(["formula,temperature,gap (eV)", *rows]))
    assert "is taken to be in °C" in str(result)
