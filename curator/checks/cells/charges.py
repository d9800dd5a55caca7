"""Parsing of `notation: charge` cells: `3+`, `2−`, `IV` and mixed valences such as `3+/4+`."""

import re
import unicodedata
from functools import partial

import numpy as np

from curator.checks.base import ColumnsCheck
from curator.checks.cells.spellings import LIMITS_RULE
from curator.core.dataset import Dataset
from curator.core.findings import EMPTY, NO_FINDINGS, RESPELL, Findings
from curator.core.schema import BoundColumn

_ROMAN_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII")
_CHARGE = re.compile(
    r"(?P<prefix>[+-]?)(?P<digits>\d(?:\.\d+)?|[IV]{1,4})(?P<suffix>[+-]?)", re.ASCII
)


def parse_charges(text: str) -> list[float]:
    """Return the charges that `text` lists, or an empty list if any part is not a charge."""
    normalized = unicodedata.normalize("NFKC", text).replace("−", "-").upper()
    charges = []
    for part in re.split(r"[/;&]|, |(?<=[+IV]),", normalized):
        match = _CHARGE.fullmatch(re.sub(r"[\s()^]", "", part))
        if not match or (match["prefix"] and match["suffix"]):
            return []
        digits = match["digits"]
        if digits.isalpha() and digits not in _ROMAN_NUMERALS:
            return []
        magnitude = _ROMAN_NUMERALS.index(digits) + 1 if digits.isalpha() else float(digits)
        charges.append(-magnitude if "-" in part else magnitude)
    return charges


class ChargeNotationCheck(ColumnsCheck):
    """Rewrite a charge as a number, and keep a mixed valence as a range."""

    stage = "read"

    def check_column(self, dataset: Dataset, column: BoundColumn) -> Findings:
        if column.spec is None or column.spec.notation != "charge":
            return NO_FINDINGS
        if not len(indices := dataset.get_parsed_numbers(column).unparsed_indices):
            return NO_FINDINGS
        build = partial(dataset.build_findings, column, stage=self.stage)
        codes, texts = dataset.encode_text(column)
        findings = []
        for code in np.unique(codes[indices]).tolist():
            if code < 0 or not (charges := parse_charges(text := texts[code])):
                continue
            rows = indices[codes[indices] == code]
            if len(charges) == 1:
                number = f"{charges[0]:g}"
                message = f"`{text}` is read as {number} (charge notation)."
                findings.append(build(rows, RESPELL, rule="spelling", message=message, new=number))
            elif (
                column.spec.limits == "keep"
                and column.allowed_range.contains(np.array(charges)).all()
            ):
                message = (
                    f"`{text}` is a mixed valence, not a number: it is kept in"
                    f" {column.label}_min and {column.label}_max."
                )
                findings.append(build(rows, EMPTY, rule=LIMITS_RULE, message=message))
        return Findings.concat(findings)
