import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.tables.units import DIMENSIONLESS, parse_unit, split_header

# A unit, and spellings that are a known multiple of it.
SPELLINGS = {
    "W/(m*K)": {
        1: [
            "W/mK",
            "W/m.K",
            "W/m K",
            "W/m-K",
            "W/m/K",
            "W m-1 K-1",
            "Wm-1K-1",
            "W·m⁻¹·K⁻¹",
            "W/Km",
            "Wm$^{-1}$K$^{-1}$",
            "W (mK)^-1",
            "W/mk",
            "w/mk",
            "W_mK",
            "W/m°C",
        ],
        0.1: ["mW/cmK"],
    },
    "W/(m*K^2)": {1: ["W/mK2", "W/mK²"], 1e-4: ["µW/cmK2", "uW cm-1 K-2"], 1e-3: ["mW/mK^2"]},
    "V/K": {1e-6: ["muV/K", "μV/K", "uV K-1", r"$\mu$V/K", "microvolt per kelvin"]},
    "C/kg": {3600: ["mAhg−1", "mAh/g", "mA h g-1", "Ah/kg", "mAh_g", "mah/g"]},
    "S/m": {
        100: ["S cm-1", "Scm−1", "Ω-1 cm-1", "(Ω cm)^-1", "1/(ohm cm)"],
        0.1: ["mS/cm", "10^-3 S/cm"],
        1e4: ["×10⁴ S/m", "104 S/m", "1e4 S/m"],
    },
    "ohm*m": {0.01: ["Ω cm", "Ohm-cm", "Ωcm", "ohm_cm"], 1e-5: ["mΩ·cm"], 1e-6: ["uOhm m"]},
    "m^3": {1e-30: ["Å3", "Å³", "A^3", r"\AA^3"]},
    "kg/m^3": {1000: ["g/cc", "g cm-3", "g/cm3", "g_cm3", "Mg/m3"]},
    "Pa": {1e9: ["GPa", "Gpa"], 1e6: ["N/mm2"], 9.80665e6: ["HV"], 6894757.29: ["ksi"]},
    "Pa*m^0.5": {1e6: ["MPa m1/2", "MPa√m", "MPa·m^(1/2)"]},
    "eV": {1: ["eV/atom", "eV per atom", "eV/f.u."], 1 / 96.485332: ["kJ/mol", "kJ mol-1"]},
    "K": {1e-3: ["mK"]},
    "Oe": {1000: ["kOe"]},
    "1/m^3": {1e6: ["cm-3", "/cm3"], 1e25: ["10^19 cm^-3"]},
    "m^2/(V*s)": {1e-4: ["cm2/Vs", "cm² V⁻¹ s⁻¹"]},
    "1/K": {1e-6: ["ppm/K", "10-6/K"]},
    "1": {0.01: ["%", "wt%", "at.%", "mol %"], 0.01745329252: ["deg", "°"]},
}


@pytest.mark.parametrize(
    ("base", "factor", "text"),
    [
        (base, factor, text)
        for base, spellings in SPELLINGS.items()
        for factor in spellings
        for text in spellings[factor]
    ],
)
def test_spellings(base, factor, text):
    unit = parse_unit(text)
    assert unit.is_convertible_to(parse_unit(base))
    assert unit.convert(1.0, parse_unit(base)) == pytest.approx(factor, rel=1e-6, abs=0)


@pytest.mark.parametrize("text", ["°C", "degC", "oC", "℃", "deg C", "ºC", r"$^\circ$C"])
def test_celsius(text):
    assert parse_unit(text).convert(25.0, parse_unit("K")) == pytest.approx(298.15)


@pytest.mark.parametrize(
    "text", ["", "Total", "mass", "gas", "NaCl", "A-O", "K/", "(K", "3", "m^1/0"]
)
def test_words_are_not_units(text):
    assert parse_unit(text) is None


def test_expected_unit_resolves_ambiguous_symbols():
    assert parse_unit("A", parse_unit("nm")).scale == 1e-10
    assert parse_unit("A", parse_unit("mA")).scale == 1
    assert parse_unit("C", parse_unit("K")).offset == 273.15
    assert not parse_unit("wt%").is_convertible_to(parse_unit("at%"))
    assert parse_unit("wt%").is_convertible_to(parse_unit("%"))


def test_unit_arithmetic():
    seebeck, sigma, kelvin, kappa = map(parse_unit, ["µV/K", "S/cm", "K", "W/mK"])
    merit = seebeck**2 * sigma * kelvin / kappa
    assert merit.is_convertible_to(DIMENSIONLESS)
    assert merit.convert(1e10, DIMENSIONLESS) == pytest.approx(1)


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("sigma [S/cm]", "sigma", "S/cm"),
        ("temperature(K)", "temperature", "K"),
        ("T (C)", "T", "°C"),
        ("T（℃）", "T", "°C"),
        ("temp_c", "temp", "°C"),
        ("l(A-O)(Å)", "l(A-O)", "Å"),
        ("a (A)", "a", "Å"),
        ("k (W/(m K))", "k", "W/mK"),
        ("gap_eV", "gap", "eV"),
        ("T/K", "T", "K"),
        ("T_K", "T", "K"),
        ("T, K", "T", "K"),
        ("Tc (K)", "Tc", "K"),
        ("E (V)", "E", "V"),
        ("σ / S cm-1", "σ", "S/cm"),
        ("sigma in S/cm", "sigma", "S/cm"),
        ("sigma_S_per_cm", "sigma", "S/cm"),
        ("sigma_S_cm", "sigma", "S/cm"),
        ("sigma_300K_mS_cm", "sigma_300K", "mS/cm"),
        ("C11_GPa", "C11", "GPa"),
        ("kappa_300_W_mK", "kappa_300", "W/mK"),
        ("sigma (S/cm) at 25 °C", "sigma at 25 °C", "S/cm"),
        ("sigma (S/cm, 25 °C)", "sigma", "S/cm"),
        ("sigma (S/cm) (300 K)", "sigma (300 K)", "S/cm"),
        ("yield strength MPa", "yield strength", "MPa"),
        ("e_form_eV_per_atom", "e_form", "eV/atom"),
        ("Elongation%", "Elongation", "%"),
        ("Cr wt%", "Cr", "wt%"),
    ],
)
def test_headers_with_units(header, name, unit):
    actual_name, actual_unit = split_header(header)
    assert actual_name == name
    assert actual_unit.is_convertible_to(parse_unit(unit))
    assert actual_unit.convert(2.0, parse_unit(unit)) == pytest.approx(2)


@pytest.mark.parametrize(
    "header",
    [
        "EN(A)",
        "v(B)",
        "V_Na(1)O6",
        "IC (Total)",
        "C_Na",
        "Occu_M1",
        "c/a",
        "K/G",
        "B/G",
        "T_C",
        "T_c",
        "energy_per_atom",
        "sigma at 300 K",
        "k (300 K)",
        "k (100 K)",
        "log(sigma) (S/cm)",
        "BT_min",
        "Max Delta V",
        "Space group #",
        "K",
        "Li/Na",
        "x(V)",
        "unit cell",
        "Ratio (C/N)",
        "S/N",
        "temp (min)",
        "1000/T",
    ],
)
def test_headers_without_units(header):
    assert split_header(header) == (header, None)


def test_ambiguous_header_unit_is_used_if_convertible():
    assert split_header("r (A)", parse_unit("pm"))[1].scale == 1e-10
    assert split_header("r (A)", parse_unit("eV")) == ("r (A)", None)


@given(st.text("mKWS/^-12()[] _,.µΩ°%{}$\\e0", max_size=12))
def test_arbitrary_text_parses_or_returns_none(text):
    for unit in (parse_unit(text), split_header(f"x {text}")[1]):
        assert unit is None or unit.scale > 0


def test_units_are_parsed_without_importing_pint():
    code = (
        "import sys; from curator.tables.units import split_header;"
        "[split_header(h) for h in ('EN(A)', 'x_1', 'IC (Total)', 'T (°C)', 'κ (W/mK)')];"
        "assert 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("header", "expected_text", "factor"),
    [
        ("SIGMA (S/CM)", "S/m", 100),
        ("SEEBECK (UV/K)", "V/K", 1e-6),
        ("KAPPA [W/MK]", "W/(m K)", 1),
        ("CAPACITY (MAH/G)", "mAh/g", 1),
        ("radius (å)", "nm", 0.1),
        ("hardness (hv)", "MPa", 9.80665),
        ("potential (v vs. she)", "mV", 1000),
        ("POTENTIAL (V VS. LI/LI+)", "mV", 1000),
        ("volume (ų)", "nm3", 1e-3),
        ("SIGMA (MS/CM)", "S/cm", None),
        ("GAP (MEV)", "eV", None),
    ],
)
def test_single_case_unit_is_parsed_if_its_scale_is_unique(header, expected_text, factor):
    expected_unit = parse_unit(expected_text)
    unit = split_header(header, expected_unit)[1]
    assert (unit and unit.convert(1.0, expected_unit)) == pytest.approx(factor)
