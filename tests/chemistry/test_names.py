"""Formulas from names and from the notations of ions."""

import pytest

from curator.chemistry.names.readings import parse_substance_name
from curator.chemistry.species import parse_species


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("2-methyl-1,3-butadiene", "C5H8"),
        ("tridecane", "C13H28"),
        ("pentadecylbenzene", "C21H36"),
        ("cis-1,2-dimethylcyclohexane", "C8H16"),
        ("1,4-butanediol", "C4H10O2"),
        ("hex-1-yne", "C6H10"),
        ("Ethyl acetate", "C4H8O2"),
        ("methyl tert-butyl ether", "C5H12O"),
        ("bis(2-chloroethyl) sulfide", "C4H8Cl2S"),
        ("N,N-dimethylformamide", "C3H7NO"),
        ("hexanedioic acid", "C6H10O4"),
        ("perfluorohexane", "C6F14"),
        ("potassium sulphate", "K2SO4"),
    ],
)
def test_name_gives_formula(name, formula):
    assert parse_substance_name(name).composition == parse_species(formula).composition


@pytest.mark.parametrize("name", ["thiourea", "acetate", "chloroacetate", "caffeine", "(", ""])
def test_unknown_name_gives_nothing(name):
    assert parse_substance_name(name) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SO4-2", ({"S": 1, "O": 4}, -2)),
        ("SO₄²⁻", ({"S": 1, "O": 4}, -2)),
        ("NH4+", ({"N": 1, "H": 4}, 1)),
        ("Mg++", ({"Mg": 1}, 2)),
        ("Fe3+(aq)", ({"Fe": 1}, 3)),
        ("SO42-", None),
        ("O2-", None),
    ],
)
def test_ion_has_one_reading_or_none(text, expected):
    species = parse_species(text)
    assert (species and species[:2]) == expected
