"""Write the synthetic example tables: `python datasets/make_examples.py [DIRECTORY]`.

The values come from simple physical models and seeded noise. None is a measurement.
"""

import csv
import math
import random
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path

Row = dict[str, str]

# Formula, source, highest T (K), Seebeck (μV/K) at 300 K and at the highest T, conductivity (S/cm)
# at 300 K and its power of T, and the lattice's thermal conductivity (W/(m K)) at 300 K.
THERMOELECTRICS = [
    ("Bi0.5Sb1.5Te3", "A", 500, 195, 232, 820, -1.45, 0.75),
    ("Bi0.4Sb1.6Te3", "A", 500, 168, 214, 1150, -1.5, 0.8),
    ("Bi2Te2.7Se0.3", "A", 500, -172, -196, 900, -1.05, 0.9),
    ("Pb0.98Na0.02Te", "B", 750, 64, 248, 2100, -2.0, 2.0),
    ("Pb0.99Na0.01Te", "B", 750, 82, 276, 1550, -2.05, 2.1),
    ("PbTe0.998I0.002", "B", 750, -74, -212, 2600, -2.0, 2.0),
    ("Yb0.2Co4Sb12", "C", 750, -142, -208, 1350, -0.5, 2.7),
    ("Yb0.3Co4Sb12", "C", 750, -118, -186, 2050, -0.6, 2.1),
    ("Mg2Si0.4Sn0.59Sb0.01", "D", 750, -126, -222, 1750, -0.95, 1.9),
    ("Mg3.2Sb1.5Bi0.49Te0.01", "D", 750, -198, -292, 420, -0.9, 1.0),
    ("ZrNiSn0.99Sb0.01", "E", 750, -132, -204, 1500, -0.45, 5.6),
    ("Nb0.8Ti0.2FeSb", "E", 750, 78, 162, 4700, -1.2, 4.4),
    ("Ca3Co4O9", "F", 750, 128, 171, 92, 0.1, 2.5),
    ("Bi0.94Pb0.06CuSeO", "F", 750, 122, 204, 410, -0.9, 1.1),
    ("Sr0.92La0.08TiO3", "F", 750, -92, -184, 1250, -1.6, 6.5),
]


def format_significant(value: float, digits: int = 3) -> str:
    return f"{value:.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def make_thermoelectrics(rng: random.Random) -> list[Row]:
    rows = []
    for formula, source, max_temperature, cold, hot, sigma_300, power, lattice in THERMOELECTRICS:
        for t in range(300, max_temperature + 1, 50 if max_temperature > 500 else 25):
            progress = (t - 300) / (max_temperature - 300)
            seebeck = (cold + (hot - cold) * progress * (1.3 - 0.3 * progress)) * rng.gauss(
                1, 0.004
            )
            sigma = sigma_300 * (t / 300) ** power * rng.gauss(1, 0.005)
            lorenz = (1.5 + math.exp(-abs(seebeck) / 116)) * 1e-8
            kappa = (lattice * (300 / t) ** 0.8 + lorenz * sigma * 100 * t) * rng.gauss(1, 0.005)
            seebeck = round(seebeck, 1)
            sigma, kappa = float(format_significant(sigma)), float(format_significant(kappa))
            power_factor = seebeck**2 * sigma * 1e-6
            rows.append(
                {
                    "Formula": formula,
                    "T (K)": str(t),
                    "Seebeck (μV/K)": f"{seebeck:.1f}",
                    "Conductivity (S/cm)": format_significant(sigma),
                    "Thermal conductivity (W/mK)": format_significant(kappa),
                    "Power factor (μW/cmK²)": format_significant(power_factor),
                    "ZT": format_significant(power_factor * 1e-4 * t / kappa),
                    "Source": f"synthetic-{source}",
                }
            )
    inject_error(rows, 30, "ZT", lambda text: format_significant(float(text) * 10))
    inject_error(rows, 62, "Seebeck (μV/K)", lambda text: text.lstrip("-"))
    inject_error(rows, 83, "Conductivity (S/cm)", lambda text: f"{text[:-1]}.{text[-1]}")
    inject_error(
        rows, 103, "Thermal conductivity (W/mK)", lambda text: text[2] + "." + text[0] + text[3]
    )
    inject_error(rows, 121, "Formula", lambda _: "Ca3Co409")
    inject_error(rows, 5, "Formula", lambda _: "Bi₀.₅Sb₁.₅Te₃")
    inject_error(rows, 44, "T (K)", lambda text: f"{float(text) - 273.15:g} °C")
    inject_error(rows, 134, "Thermal conductivity (W/mK)", lambda _: "n/a")
    return rows


# Valence, Shannon radius (Å) and Pauling electronegativity.
OCTAHEDRAL = {
    "Ti": (4, 0.605, 1.54),
    "Zr": (4, 0.72, 1.33),
    "Hf": (4, 0.71, 1.3),
    "Sn": (4, 0.69, 1.96),
    "Sc": (3, 0.745, 1.36),
    "Fe": (3, 0.645, 1.83),
    "Cr": (3, 0.615, 1.66),
    "Al": (3, 0.535, 1.61),
}


def make_nasicon(rng: random.Random) -> list[Row]:
    """Na(1+x+y) M(2-x) M'(x) Si(y) P(3-y) O12, with a trivalent M'."""
    recipes = list(
        product(
            ("Ti", "Zr", "Hf", "Sn"), ("Sc", "Fe", "Cr", "Al"), (0.2, 0.4, 0.6, 1), (0, 0.6, 1.2)
        )
    )
    chosen = [(*recipe, 25) for recipe in rng.sample(recipes, 77)]
    chosen += [("Zr", "Sc", 0.5, 1.5, celsius) for celsius in (25, 300, 600)]
    rows = [
        make_nasicon_row(rng, row_number, *recipe) for row_number, recipe in enumerate(chosen, 1)
    ]
    inject_error(rows, 9, "Occu_6b", lambda text: f"{float(text) * 10:.2f}")
    inject_error(rows, 23, "Valence_M1", lambda _: "4.4")
    inject_error(rows, 37, "c", lambda text: text[:3] + text[4] + text[3] + text[5:])
    inject_error(rows, 52, "Formula", lambda text: text.replace("Na", "K"))
    for column in ("a", "c", "V"):
        rows[79][column] = rows[78][column]
    return rows


def make_nasicon_row(
    rng: random.Random, row_number: int, host: str, guest: str, x: float, y: float, celsius: int
) -> Row:
    (valence_1, radius_1, en_1), (valence_2, radius_2, en_2) = OCTAHEDRAL[host], OCTAHEDRAL[guest]
    fraction, sodium = x / 2, 1 + x + y
    radius = (1 - fraction) * radius_1 + fraction * radius_2
    a = 8.48 + 2.8 * (radius - 0.605) + 0.05 * (sodium - 1) + 0.07 * y + rng.gauss(0, 0.004)
    c = 21.8 + 8.3 * (radius - 0.605) - 0.1 * x + 0.12 * y + rng.gauss(0, 0.015)
    a, c = round(a * (1 + 2e-6 * (celsius - 25)), 3), round(c * (1 + 2e-5 * (celsius - 25)), 3)
    on_6b = round(1 - 0.12 * (sodium - 1) * rng.uniform(0.8, 1.2), 3)
    bottlenecks = [
        round(0.24 * a + 0.009 * c + offset + rng.gauss(0, 0.012), 4) for offset in (-0.14, -0.12)
    ]
    barrier = 1.45 - 2.2 * (min(bottlenecks) - 2.05) - 0.09 * (sodium - 1) + rng.gauss(0, 0.02)
    silicon = f"Si{y:g}" if y else ""
    formula = f"Na{sodium:g}{host}{2 - x:g}{guest}{x:g}{silicon}P{3 - y:g}O12"
    return {
        "ID": f"synthetic-{row_number:02}",
        "Formula": formula,
        "Occu_6b": f"{on_6b:.3f}",
        "Occu_18e": f"{(sodium - on_6b) / 3:.3f}",
        "Occu_36f": "0",
        "C_Na": f"{6 * sodium:.1f}",
        "Occu_M1": f"{1 - fraction:.2f}",
        "Occu_M2": f"{fraction:.2f}",
        "EN_M1": f"{en_1:.2f}",
        "EN_M2": f"{en_2:.2f}",
        "Radius_M1": f"{radius_1:.3f}",
        "Radius_M2": f"{radius_2:.3f}",
        "avg_Radius_M": f"{radius:.4f}",
        "Valence_M1": str(valence_1),
        "Valence_M2": str(valence_2),
        "avg_Valence_M": f"{(1 - fraction) * valence_1 + fraction * valence_2:.2f}",
        "a": f"{a:.3f}",
        "c": f"{c:.3f}",
        "V": f"{math.sqrt(3) / 2 * a * a * c:.2f}",
        "BT1": f"{bottlenecks[0]:.4f}",
        "BT2": f"{bottlenecks[1]:.4f}",
        "Min_BT": f"{min(bottlenecks):.4f}",
        "T (°C)": str(celsius),
        "Energy barrier (eV)": f"{barrier:.3f}",
    }


# Symbol, Shannon radius (Å) and Pauling electronegativity, by valence.
A_SITE = {
    1: "Na 1.39 0.93, K 1.64 0.82, Rb 1.72 0.82, Cs 1.88 0.79, Tl 1.70 1.62",
    2: "Ca 1.34 1.00, Sr 1.44 0.95, Ba 1.61 0.89, Pb 1.49 2.33, Cd 1.31 1.69",
    3: "La 1.36 1.10, Ce 1.34 1.12, Pr 1.29 1.13, Nd 1.27 1.14, Sm 1.24 1.17, Eu 1.23 1.20, "
    "Gd 1.22 1.20, Tb 1.20 1.10, Dy 1.19 1.22, Ho 1.18 1.23, Y 1.18 1.22, Er 1.17 1.24, "
    "Yb 1.15 1.10, Bi 1.38 2.02",
}
B_SITE = {
    5: "V 0.540 1.63, Nb 0.640 1.60, Ta 0.640 1.50, Sb 0.600 2.05, Bi 0.760 2.02, U 0.760 1.38, "
    "Mo 0.610 2.16, Os 0.575 2.20",
    4: "Ti 0.605 1.54, Zr 0.720 1.33, Hf 0.710 1.30, Sn 0.690 1.96, Mn 0.530 1.55, "
    "Ru 0.620 2.20, Ir 0.625 2.20, Mo 0.650 2.16, V 0.580 1.63, Ge 0.530 2.01, Ce 0.870 1.12, "
    "Th 0.940 1.30, Fe 0.585 1.83, Cr 0.550 1.66, Tc 0.645 1.90, Nb 0.680 1.60, Rh 0.600 2.28, "
    "Os 0.630 2.20",
    3: "Al 0.535 1.61, Ga 0.620 1.81, Sc 0.745 1.36, Ti 0.670 1.54, V 0.640 1.63, Cr 0.615 1.66, "
    "Mn 0.645 1.55, Fe 0.645 1.83, Co 0.545 1.88, Ni 0.560 1.91, Rh 0.665 2.28, In 0.800 1.78",
}


def make_perovskites(rng: random.Random) -> list[Row]:
    rows = [
        make_perovskite_row(rng, valence, a.split(), b.split())
        for valence, ions in A_SITE.items()
        for a, b in product(ions.split(", "), B_SITE[6 - valence].split(", "))
    ]
    inject_error(rows, 58, "r(B) (Å)", lambda text: f"{float(text) * 10:.2f}")
    inject_error(rows, 141, "r(A) (Å)", lambda text: text[:2] + text[3] + text[2])
    inject_error(rows, 207, "v(B)", lambda _: "4")
    for row in (17, 96, 250):
        inject_error(rows, row, "l(B-O) (Å)", lambda _: "0")
    for row in (73, 188):
        inject_error(rows, row, "Structure", lambda _: "-")
    return rows


def make_perovskite_row(rng: random.Random, valence: int, a: list[str], b: list[str]) -> Row:
    r_a, r_b = float(a[1]), float(b[1])
    tolerance = (r_a + 1.4) / (math.sqrt(2) * (r_b + 1.4))
    tau = 1.4 / r_b - valence * (valence - r_a / r_b / math.log(r_a / r_b))
    # A covalent A ion pulls off centre, and lowers the symmetry even where the sizes fit.
    distortion = abs(tolerance - 1.01) + 0.025 * (float(a[2]) - 1) + rng.gauss(0, 0.008)
    return {
        "Formula": f"{a[0]}{b[0]}O3",
        "A": a[0],
        "B": b[0],
        "v(A)": str(valence),
        "v(B)": str(6 - valence),
        "r(A) (Å)": a[1],
        "r(B) (Å)": b[1],
        "EN(A)": a[2],
        "EN(B)": b[2],
        "l(B-O) (Å)": f"{r_b + 1.36 + 0.25 * (tolerance - 1) * r_b + rng.gauss(0, 0.006):.3f}",
        "tG": f"{tolerance:.4f}",
        "μ": f"{r_b / 1.4:.4f}",
        "τ": f"{tau:.3f}",
        "Structure": "cubic" if distortion < 0.055 else "other",
    }


def inject_error(
    rows: list[Row], row_number: int, column: str, corrupt: Callable[[str], str]
) -> None:
    """Corrupt one cell. Rows count from 1, as in curator's findings."""
    rows[row_number - 1][column] = corrupt(rows[row_number - 1][column])


def main(output_directory: Path) -> None:
    for make_rows in (make_thermoelectrics, make_nasicon, make_perovskites):
        rows = make_rows(random.Random(0))
        with (output_directory / f"{make_rows.__name__.removeprefix('make_')}.csv").open(
            "w", encoding="utf-8", newline=""
        ) as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
