from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymatgen.core import Lattice, Structure
from scipy import stats

from curator import learn
from curator.learn.features.structure import describe_structures


def build_cif(cell, sites, extra=""):
    tags = [f"length_{edge}" for edge in "abc"] + ["angle_alpha", "angle_beta", "angle_gamma"]
    columns = ("label", "fract_x", "fract_y", "fract_z", "occupancy")
    lines = [
        "data_test",
        extra,
        *(f"_cell_{tag} {value}" for tag, value in zip(tags, cell, strict=True)),
        "loop_",
        *(f"_atom_site_{column}" for column in columns),
        *(" ".join(map(str, site)) for site in sites),
    ]
    return "\n".join(lines)


def build_cubic_cif(edge, sites, group="P 1"):
    return build_cif([edge] * 3 + [90] * 3, sites, f"_symmetry_space_group_name_H-M '{group}'")


def describe_cif(text, **options):
    result = describe_structures([text], **options)
    assert not result.reasons
    return result.features.iloc[0]


DATASETS = Path(__file__).resolve().parents[2] / "datasets"
COPPER = [("Cu1", 0, 0, 0, 1)]
FCC = build_cubic_cif(3.6, COPPER, "F m -3 m")
HCP = build_cif(
    [3, 3, 3 * (8 / 3) ** 0.5, 90, 90, 120],
    [("Mg1", 1 / 3, 2 / 3, 0.25, 1), ("Mg2", 2 / 3, 1 / 3, 0.75, 1)],
)


@pytest.mark.parametrize(
    ("text", "q4", "q6", "neighbor_count"),
    [
        (FCC, 0.19094, 0.57452, 12),
        (HCP, 0.09722, 0.48476, 12),
        (build_cubic_cif(3, COPPER), 0.76376, 0.35355, 6),
    ],
    ids=["fcc", "hcp", "simple cubic"],
)
def test_bond_order_has_the_published_values(text, q4, q6, neighbor_count):
    actual = describe_cif(text)[["mean_Q4", "mean_Q6", "mean_coordination"]]
    assert actual.tolist() == pytest.approx([q4, q6, neighbor_count], abs=1e-5)


def test_radial_functions_equal_sums_over_the_shells_of_a_cubic_lattice():
    actual = describe_cif(build_cubic_cif(4, COPPER))
    shells = {4: 6, 4 * 2**0.5: 12}
    for term in (0, 1, 7, 19):
        expected = sum(
            count * np.cos(term * np.pi * r / 6) * (1 + np.cos(np.pi * r / 6)) / 2
            for r, count in shells.items()
        )
        assert actual[f"mean_grdf_{term}"] == pytest.approx(expected, abs=1e-5)
    assert actual["mean_prdf_4.00"] == pytest.approx(6)
    assert actual["mean_prdf_5.50"] + actual["mean_prdf_5.75"] == pytest.approx(12)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans())
def test_descriptors_ignore_the_choice_of_cell_origin_and_atom_order(seed, symmetric):
    random = np.random.default_rng(seed)
    sites = np.array([[0, 0, 0], [0.5, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]])
    perturb_structure = (
        0 if symmetric else 0.03
    )  # the symmetric cell puts neighbors on the edges of bins
    crystal = Structure(
        Lattice(4 * np.eye(3) + random.normal(0, 5 * perturb_structure, (3, 3))),
        ["Sr", "Ti", "O", "O", "O"],
        sites + random.normal(0, perturb_structure, sites.shape),
    )
    # A CIF has no orientation but that of its axes: other axes turn the crystal.
    other = crystal * [[0, 1, 1], [-1, 0, 0], [1, -1, 1]]
    other.translate_sites(range(len(other)), random.random(3))
    rows = [(f"{site.specie}{index}", *site.frac_coords, 1) for index, site in enumerate(other)]
    moved = build_cif(
        other.lattice.parameters, [rows[index] for index in random.permutation(len(rows))]
    )
    before, after = (
        describe_cif(text, covariances=True) for text in (crystal.to(fmt="cif"), moved)
    )
    np.testing.assert_allclose(after, before, rtol=1e-4, atol=2e-3)


def test_shared_site_weighs_its_elements_and_counts_once_as_a_neighbor():
    alloy = describe_cif(
        build_cubic_cif(3.6, [("Cu1", 0, 0, 0, 0.75), ("Au1", 0, 0, 0, 0.25)], "F m -3 m")
    )
    assert alloy["mean_atomic_number"] == pytest.approx(0.75 * 29 + 0.25 * 79)
    geometry = describe_cif(FCC).filter(regex="_(Q|grdf|prdf)")
    np.testing.assert_allclose(alloy[geometry.index], geometry, atol=1e-5)


def test_vacancies_reduce_coordination_and_a_split_site_is_not_its_own():
    assert describe_cif(build_cubic_cif(3, [("Cu1", 0, 0, 0, 0.5)]))[
        "mean_coordination"
    ] == pytest.approx(3)
    split = describe_cif(build_cubic_cif(4, [("Na1", 0.1, 0, 0, 0.5), ("Na2", 0.9, 0, 0, 0.5)]))
    assert split["mean_shortest_bond"] == pytest.approx(3.2)


def test_common_volume_makes_the_prototypes_size_irrelevant():
    small, large = (describe_cif(build_cubic_cif(a, COPPER, "F m -3 m"), volume=16) for a in (3, 5))
    np.testing.assert_allclose(small, large, atol=1e-5)
    assert small["mean_shortest_bond"] == pytest.approx(4 / 2**0.5)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "missing"),
        ("absent.cif", "no file"),
        ("not a\nCIF", "cannot be read"),
        ("data_x\n_cell_length_a 3", "no atoms"),
        (FCC.replace("\n", " "), "line breaks"),
        (FCC.replace("_cell_length_b 3.6", ""), "_cell_length_b"),
        (FCC + "\n" + FCC.replace("data_test", "data_other"), "2 structures"),
        (build_cubic_cif(3, [("Qq1", 0, 0, 0, 1)]), "no known element"),
        (build_cubic_cif(3, [("Cu1", "?", 0, 0, 1)]), "no number"),
        (build_cubic_cif(3, [("Cu1", 0, 0, 0, 2)]), "occupancy"),
        (build_cubic_cif(3, [*COPPER, ("Cu2", 0.01, 0, 0, 1)]), "overlap"),
        (build_cubic_cif(3, COPPER, "X 9"), "space group"),
        (build_cubic_cif(0.3, COPPER), "for each atom"),
        (build_cif([3, 3, 3, 150, 150, 150], COPPER), "no possible cell"),
    ],
    ids=lambda value: value[:16],
)
def test_invalid_structure_is_excluded_with_its_reason(text, reason):
    result = describe_structures([FCC, text])
    assert list(result.reasons) == [1] and reason in result.reasons[1]
    assert result.features.notna().all(axis=1).tolist() == [True, False]


def test_paths_are_relative_to_the_table(cli, tmp_path):
    (tmp_path / "cifs").mkdir()
    (tmp_path / "cifs/fcc.cif").write_text(FCC)
    (tmp_path / "table.csv").write_text("name,file\na,cifs/fcc.cif\nb,cifs/gone.cif\n")
    result = cli(
        "encode", tmp_path / "table.csv", "--structure", "file", "-o", tmp_path / "out.csv"
    )
    q6 = pd.read_csv(tmp_path / "out.csv")["mean_Q6"]
    assert q6[0] == pytest.approx(0.57452, abs=1e-5) and np.isnan(q6[1])
    assert "gone.cif" in result.stderr


def test_moments_are_those_of_the_list_of_atoms():
    table = pd.DataFrame({"formula": ["SrTiO3", "Sr2Ti2O6", "Fe"]})
    actual = learn.encode(table, "formula", encoding="moments", covariances=True).added
    numbers, rows = np.array([38, 22, 8, 8, 8]), np.array([5, 4, 2, 2, 2])
    expected = {
        "mean_atomic_number": numbers.mean(),
        "std_atomic_number": numbers.std(),
        "skewness_atomic_number": stats.skew(numbers),
        "kurtosis_atomic_number": stats.kurtosis(numbers, fisher=False),
        "cov_atomic_number__row": np.cov(numbers, rows, bias=True)[0, 1],
    }
    for row in (0, 1):
        assert actual.iloc[row][list(expected)].to_dict() == pytest.approx(expected)
    assert actual.iloc[2][list(expected)].tolist() == [26, 0, 0, 0, 0]


def test_model_of_structures_is_saved_and_predicts(cli, tmp_path):
    table = pd.read_csv(DATASETS / "crystals.csv")
    table[:90].to_csv(tmp_path / "seen.csv", index=False)
    table[90:].drop(columns="energy").to_csv(tmp_path / "new.csv", index=False)
    options = {"structure": "cif", "model": "kernel-ridge", "folds": 2, "curve_folds": 0}
    learn.train(tmp_path / "seen.csv", "energy", **options).save(tmp_path / "model")
    cli("predict", tmp_path / "model", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    predicted = pd.read_csv(tmp_path / "out.csv").filter(like="predicted").iloc[:, 0]
    assert np.abs(predicted - table["energy"][90:].to_numpy()).mean() < 0.1 * table["energy"].std()


def test_kernel_ridge_predicts_real_melting_points(shared):
    options = {"encoding": "moments", "model": "kernel-ridge", "curve_folds": 0}
    result = learn.train(shared / "data/seko_melting.csv", "Melting temp. (K)", **options)
    assert result.metrics["models"]["kernel-ridge"]["cross_validation"]["rmse"] <= 265
