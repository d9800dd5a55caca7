import math

import pytest

from curator.config.catalog import find_quantity, load_catalog
from curator.tables.header_names import normalize_name
from curator.tables.units import parse_unit


def test_every_entry_is_consistent():
    catalog = load_catalog()
    assert len(catalog) >= 100
    keys_by_name = {}
    for key, quantity in catalog.items():
        assert all(map(parse_unit, quantity.units)), key
        assert quantity.limits.low <= quantity.typical.low < quantity.typical.high, key
        assert quantity.typical.high <= quantity.limits.high, key
        for name in quantity.names:
            assert keys_by_name.setdefault(normalize_name(name).casefold(), key) == key
            assert find_quantity(name) is quantity, name


@pytest.mark.parametrize(
    ("header", "key"),
    [
        ("Band gap (eV)", "band_gap"),
        ("bandgap_hse", "band_gap"),
        ("E_g", "band_gap"),
        ("MeltingPoint", "melting_point"),
        ("Tm (°C)", "melting_point"),
        ("Young's modulus [GPa]", "youngs_modulus"),
        ("E (GPa)", "youngs_modulus"),
        ("ρ (g/cm3)", "density"),
        ("ρ (mΩ cm)", "electrical_resistivity"),
        ("Cp (J/(g K))", "specific_heat"),
        ("lattice thermal conductivity at 300 K", "lattice_thermal_conductivity"),
        ("a (Å)", "lattice_constant"),
        ("E", None),
        ("Tm", None),
        ("electron density", None),
        ("band gap (GPa)", None),
        ("log thermal conductivity", None),
        ("band gap ratio", None),
        ("ΔT (K)", None),
    ],
)
def test_header_is_matched(header, key):
    assert find_quantity(header) is load_catalog().get(key)


def test_unit_parameter_selects_the_quantity():
    assert find_quantity("S", "µV/K").key == "seebeck_coefficient"
    assert find_quantity("S", "J/(mol K)").key == "entropy"


def test_limits_follow_the_unit():
    melting_point = load_catalog()["melting_point"]
    assert melting_point.convert_limits(parse_unit("°C")).low == -273.15
    assert melting_point.convert_limits(None).low == -459.67
    assert load_catalog()["density"].convert_typical_range(parse_unit("kg/m3")).high == 23_000
    assert load_catalog()["density"].convert_typical_range(None).high == math.inf
