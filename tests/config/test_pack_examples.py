import runpy
from pathlib import Path

import pytest

import curator

DATASETS = Path(__file__).parents[2] / "datasets"
KAPPA = "Thermal conductivity (W/mK)"

# Row, column, action, and the suggestion or the new text.
INJECTED_ERRORS = {
    ("thermoelectrics", "thermoelectric"): [
        (5, "Formula", "corrected", "Bi0.5Sb1.5Te3"),
        (30, "ZT", "rejected", "0.248"),
        (44, "T (K)", "corrected", "600"),
        (62, "Seebeck (μV/K)", "flagged", "-175.5"),
        (83, "Conductivity (S/cm)", "rejected", "981"),
        (103, KAPPA, "flagged", "4.53"),
        (121, "Formula", "flagged", "Ca3Co4O9"),
        (134, KAPPA, "blanked", ""),
    ],
    ("nasicon", "nasicon"): [
        (9, "Occu_6b", "rejected", "0.861"),
        (23, "Valence_M1", "flagged", "4"),
        (37, "c", "rejected", "22.695"),
        (52, "Formula", "rejected", ""),
        (79, "a", "flagged", ""),
        (80, "a", "flagged", ""),
    ],
    ("perovskites", "perovskite"): [
        (17, "l(B-O) (Å)", "blanked", ""),
        (58, "r(B) (Å)", "rejected", "0.63"),
        (73, "Structure", "blanked", ""),
        (96, "l(B-O) (Å)", "blanked", ""),
        (141, "r(A) (Å)", "flagged", "1.36"),
        (188, "Structure", "blanked", ""),
        (207, "v(B)", "flagged", "3"),
        (250, "l(B-O) (Å)", "blanked", ""),
    ],
}


def normalize_number(text):
    return f"{float(text):g}" if text[-1:].isdigit() and not text[0].isalpha() else text


@pytest.mark.parametrize(("table", "pack"), INJECTED_ERRORS)
def test_run_finds_exactly_the_injected_errors(table, pack):
    audit = curator.curate(DATASETS / f"{table}.csv", pack).audit
    audit = audit[(audit.severity != "info") | (audit.action != "flagged")]
    repaired = audit.new.fillna(audit.suggestion).fillna("").map(normalize_number)
    findings = zip(audit.row, audit.column, audit.action, repaired, strict=True)
    assert list(findings) == INJECTED_ERRORS[table, pack]


def test_script_generates_the_committed_files(tmp_path):
    runpy.run_path(str(DATASETS / "make_examples.py"))["main"](tmp_path)
    for table, _ in INJECTED_ERRORS:
        assert (tmp_path / f"{table}.csv").read_bytes() == (DATASETS / f"{table}.csv").read_bytes()
