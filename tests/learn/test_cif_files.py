"""The cell contents of synthetic CIF files, against counts from the Wyckoff positions."""

import pytest

from curator.learn.features.structure import describe_structures


def build_cif(cell, items, sites):
    tags = [f"length_{edge}" for edge in "abc"] + ["angle_alpha", "angle_beta", "angle_gamma"]
    columns = ("label", "fract_x", "fract_y", "fract_z", "occupancy")
    lines = [f"_cell_{tag} {value}" for tag, value in zip(tags, cell, strict=True)]
    lines += ["loop_", *(f"_atom_site_{column}" for column in columns), *sites]
    return "\n".join(["data_test", *items, *lines])


def build_cubic_cif(edge, items, sites):
    return build_cif([edge] * 3 + [90] * 3, items, sites)


NAME = "_symmetry_space_group_name_H-M"
GERMANIUM_ORIGIN_1, GERMANIUM_ORIGIN_2 = ["Ge1 0 0 0 1"], ["Ge1 0.125 0.125 0.125 1"]
GERMANIUM_FORMULA = ["_chemical_formula_sum Ge", "_cell_formula_units_Z 8"]
WHOLE_CELL = ["_chemical_formula_sum Ge8", "_cell_formula_units_Z 8"]
FLUORITE = ["Ca1 0 0 0 1", "F1 0.25 0.25 0.25 1"]
NIOBATE = ["K1 0 0 0 1", "Nb1 0.515 0.5 0.5 0.16667", "O1 0.5 0.5 0 1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_cubic_cif(5.66, [f"{NAME} 'F d -3 m S'"], GERMANIUM_ORIGIN_1), "Ge8"),
        (build_cubic_cif(5.66, [f"{NAME} 'F d -3 m Z'"], GERMANIUM_ORIGIN_2), "Ge8"),
        (build_cubic_cif(5.66, [f"{NAME} 'Fd-3m:2'"], GERMANIUM_ORIGIN_2), "Ge8"),
        (
            build_cubic_cif(
                5.66,
                [f"{NAME} Fd-3m", "_space_group_IT_coordinate_system_code 1"],
                GERMANIUM_ORIGIN_1,
            ),
            "Ge8",
        ),
        (build_cubic_cif(5.66, [f"{NAME} Fd-3m", *GERMANIUM_FORMULA], GERMANIUM_ORIGIN_1), "Ge8"),
        (build_cubic_cif(5.66, [f"{NAME} Fd-3m", *WHOLE_CELL], GERMANIUM_ORIGIN_1), "Ge8"),
        (build_cubic_cif(5.46, ["_symmetry_Int_Tables_number 225"], FLUORITE), "Ca4F8"),
        (build_cif([4.75] * 3 + [57.2] * 3, [f"{NAME} R-3m"], ["Bi1 .23 .23 .23 1"]), "Bi2"),
        (build_cif([4.5, 4.5, 11.9, 90, 90, 120], [f"{NAME} R-3m"], ["Bi1 0 0 .23 1"]), "Bi6"),
        (build_cif([3.2, 3.2, 5.2, 90, 90, 120], [f"{NAME} P63/mmc"], ["Mg .33 .67 .25 1"]), "Mg2"),
        (build_cubic_cif(4.02, [f"{NAME} Pm-3m"], NIOBATE), "K1Nb1O3"),
        (build_cubic_cif(5, [], ["Mg1 0 0 0 1", "Wat2 .4 0 0 1", "OH3 0 .4 0 1"]), "Mg1O2"),
        (build_cubic_cif(5, [], ["W1 0 0 0 1", "Os1 .5 .5 .5 1"]), "W1Os1"),
        (build_cubic_cif(5, ["_chemical_formula_sum 'H2 O'"], ["Ow1 0 0 0 1"]), "O1"),
    ],
)
def test_cell_contents(text, expected):
    result = describe_structures([text])
    assert (result.reasons, result.formulas) == ({}, [expected])


@pytest.mark.parametrize(
    ("items", "sites", "expected"),
    [
        ([f"{NAME} Fd-3m"], GERMANIUM_ORIGIN_1, "several settings"),
        ([f"{NAME} Fd-3m:2", *GERMANIUM_FORMULA], GERMANIUM_ORIGIN_1, "holds Ge16"),
        ([f"{NAME} Fm-3m", "_chemical_formula_sum 'Ca F'"], FLUORITE, "states `Ca F`"),
        ([f"{NAME} P1", "_chemical_formula_sum 'Ca F2'"], FLUORITE, "holds Ca1 F1"),
        ([f"{NAME} P63/mmc"], FLUORITE, "does not have the symmetry"),
    ],
)
def test_inconsistent_cif_is_reported(items, sites, expected):
    assert expected in describe_structures([build_cubic_cif(5.6, items, sites)]).reasons[0]
