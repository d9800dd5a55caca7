"""Parsing, type inference and composition matrices for columns of formulas."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from curator._utils.processes import process_map
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.parser.api import convert_to_text, parse_with_repair
from curator.chemistry.parser.formula import Formula
from curator.chemistry.syntax.context import FormulaContext, find_header_basis
from curator.chemistry.syntax.fast_path import parse_unambiguous
from curator.chemistry.syntax.percentages import is_percent_total, mix_parts

if TYPE_CHECKING:
    import numpy as np

_FORMULA_HEADER = re.compile(
    r"formul|compos|compound|material|chemical|stoichiom|electrolyte|alloy|phase|^name$", re.I
)
_SAMPLE_SIZE = 200  # distinct texts parsed to infer the column type
_MIN_COMPOUND_FRACTION = 0.7  # of the texts, if the header does not suggest formulas
_MIN_CHEMICAL_FRACTION = 0.5  # of the texts, if the header suggests formulas
_SECONDS_PER_REPAIR = 5e-5  # net of pickling; an estimate, which decides on worker processes


def fit_column_context(sample_texts: Iterable[str], header: str = "") -> FormulaContext:
    """Fit the context with which every partition of a column is parsed identically."""
    texts = list(dict.fromkeys(map(convert_to_text, sample_texts)))
    return FormulaContext.fit(texts, list(map(parse_unambiguous, texts)), header)


def parse_formula_column(
    texts: Iterable[str],
    *,
    aliases: Mapping[str, str] | None = None,
    context: FormulaContext | None = None,
    header: str = "",
) -> list[Formula]:
    """Return a Formula for each text. Equal texts are parsed once and share one result.

    Ambiguous texts are resolved with `context`, which by default is fitted on `texts`.
    A well-formed formula is parsed as written: a likelier correction becomes its `suggestion`.
    """
    texts = [text if type(text) is str else convert_to_text(text) for text in texts]
    distinct = list(dict.fromkeys(texts))
    compositions = list(map(parse_unambiguous, distinct))
    if aliases:
        compositions = [
            None if t in aliases else c for t, c in zip(distinct, compositions, strict=True)
        ]
    formulas = list(map(Formula, distinct, compositions, strict=False))
    if (context.header_basis if context else find_header_basis(header)) == "wt":
        formulas = list(map(_convert_weight_percents, formulas))
    if ambiguous_indices := [index for index, parsed in enumerate(compositions) if not parsed]:
        context = context or FormulaContext.fit(distinct, compositions, header)
        repaired = process_map(
            partial(_parse_ambiguous, aliases or {}, context),
            [distinct[index] for index in ambiguous_indices],
            len(ambiguous_indices) * _SECONDS_PER_REPAIR,
        )
        for index, formula in zip(ambiguous_indices, repaired, strict=True):
            formulas[index] = formula
    if len(distinct) == len(texts):
        return formulas
    return list(map(dict(zip(distinct, formulas, strict=True)).__getitem__, texts))


def _parse_ambiguous(aliases: Mapping[str, str], context: FormulaContext, text: str) -> Formula:
    if text not in aliases and (literal := context.parse_hill_formula(text)):
        return Formula(text, literal)
    return parse_with_repair(text, aliases, context, preserves_well_formed=True)


def check_curated_formulas(aliases: Mapping[str, str], header: str, texts: list[str]) -> list[bool]:
    """Return whether each text is valid in a curated formula column, under any context."""
    basis = find_header_basis(header)
    context = FormulaContext(has_clusters=True, suffix_separators=", ", header_basis=basis)

    def is_acceptable(formula: Formula) -> bool:
        if formula.reason:
            return formula.is_undecided
        return formula.has_name or not (formula.guessed and formula.corrected)

    return list(map(is_acceptable, parse_formula_column(texts, aliases=aliases, context=context)))


def _convert_weight_percents(formula: Formula) -> Formula:
    """Convert amounts that sum to 100 (`Fe70Cr20Ni10`) from wt% to mole fractions."""
    amounts = formula.composition or {}
    if not is_percent_total(percents := list(amounts.values())):
        return formula
    composition = mix_parts([{symbol: 1.0} for symbol in amounts], percents, "wt")
    return Formula(formula.text, composition, assumption="Its amounts are wt%, as in the header.")


def is_formula_column(header: str, sample_texts: Iterable[str]) -> bool:
    """Infer whether an undeclared column holds formulas.

    Symbols of single elements, codes (S1, B2) and names are no evidence unless the header
    agrees.
    """
    texts = [text for text in dict.fromkeys(map(convert_to_text, sample_texts)) if text.strip()]
    formulas = parse_formula_column(texts[:: len(texts) // _SAMPLE_SIZE + 1])
    formulas = [formula for formula in formulas if formula.reason != "missing"]
    compound_count = sum(map(_is_explicit_compound, formulas))
    if not _FORMULA_HEADER.search(header):
        return compound_count >= max(2, _MIN_COMPOUND_FRACTION * len(formulas))
    if header.strip().lower() == "name":
        # A column of names (methane, water) is no column of formulas, even with some among them.
        formulas = [Formula(f.text, reason="words") if f.has_name else f for f in formulas]
    chemical_count = sum(
        f.is_undecided or f.reason in (None, "variable", "no_fixed_formula") for f in formulas
    )
    has_formula_header = "formul" in header.lower() and any(f.verdict == "ok" for f in formulas)
    return (
        compound_count > 0 or has_formula_header
    ) and chemical_count >= _MIN_CHEMICAL_FRACTION * len(formulas)


def _is_explicit_compound(formula: Formula) -> bool:
    """Return whether `formula` spells out several elements, with no guess or name lookup."""
    text = formula.corrected or formula.text
    if formula.guessed or any(fix.kind == "name" for fix in formula.fixes):
        return False
    chemical_pattern = re.search(r"[A-Z][a-z]|[OHFSN]\d", text)
    return len(formula.summed()) > 1 and bool(chemical_pattern)


def build_composition_matrix(formulas: Sequence[Formula]) -> tuple[list[str], np.ndarray]:
    """Return the elements present, by atomic number, and a formula-by-element amount matrix.

    Components are added as written, and a rejected formula is a row of zeros.
    """
    import numpy as np

    compositions = [formula.composition or formula.summed() for formula in formulas]
    occurrences = list(chain.from_iterable(compositions))
    symbols = sorted(set(occurrences), key=SYMBOLS.index)
    column_indices = {symbol: column for column, symbol in enumerate(symbols)}
    rows = np.repeat(np.arange(len(compositions)), list(map(len, compositions)))
    columns = np.fromiter(map(column_indices.__getitem__, occurrences), np.intp, len(occurrences))
    matrix = np.zeros((len(compositions), len(symbols)))
    matrix[rows, columns] = list(chain.from_iterable(map(dict.values, compositions)))
    return symbols, matrix
