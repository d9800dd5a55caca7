"""Column-level evidence for resolving ambiguous formulas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice

from curator.chemistry.compositions import Composition
from curator.chemistry.syntax.grammar import try_parse_strict
from curator.chemistry.syntax.percentages import Basis, find_bases

_MIN_FORMULA_COUNT = 20  # in a shorter column, an element's absence is no evidence
_MIN_CLUSTER_COUNT = 2  # cells; a single one may be an OCR error
_MIN_NUMBERED_SAMPLE_COUNT = 2  # cells; a single one may be a detached subscript
_MIN_UPPER_CASE_COUNT = 2  # cells; a single one may be an acronym
_MIN_HILL_FRACTION = 0.85  # of the compounds; about half of conventional formulas are in that order
_MAX_HILL_SAMPLE_SIZE = 300  # compounds
_SUSPECT_AMOUNT = re.compile(r"0|\d{3}|^[A-Z][a-z]?\d*$")  # a zero for O, or one element
_CODE = re.compile(r"([A-Z][a-z]?)[1-9]\d")
EXPLICIT_ONE = re.compile(r"1(?<=[A-Za-z]1)(?![\d./])")
CLUSTER = re.compile(r"(?!C[67]0$)[A-Z][a-z]?[1-9]\d{1,2}")
# Each pattern matches only spellings that cannot be read the opposite way.
_DECIMAL_COMMA = re.compile(r"\d,\d+[A-Z()]|[A-Za-z)]0,\d")
_COMMA_SUFFIX = re.compile(r"(?:[A-Za-z)₀-₉]|\.\d+), ?\d+$")
SPACED_SUBSCRIPT = re.compile(r"[A-Za-z)] [\d.]+ ?[A-Z()](?!\w*%)")
_SPACE_SUFFIX = re.compile(r"^\S*[A-Z]\S*[A-Z]\S*(?:(?<=[\d₀-₉]) \d+| 1| \d{3,4})$")


@dataclass(frozen=True)
class FormulaContext:
    """The elements and notation conventions of a column. The default holds no evidence."""

    formulas: frozenset[str] = frozenset()
    elements: frozenset[str] = frozenset()
    has_explicit_ones: bool = False
    has_clusters: bool = False
    # Every text is in upper case, and some are ill formed as a result: GAAS, ZNO.
    has_lost_case: bool = False
    # Formulas list their elements alphabetically, with C and H first, as CHN and BI do.
    has_hill_order: bool = False
    has_decimal_commas: bool = False
    has_spaced_subscripts: bool = False
    # The separators that precede a label, such as the comma of `NaCl,225`.
    suffix_separators: str = ""
    header_basis: Basis | None = None
    cell_bases: frozenset[Basis] = frozenset()

    @classmethod
    def fit(
        cls, texts: Sequence[str], compositions: Sequence[Composition | None], header: str = ""
    ) -> FormulaContext:
        """Fit on distinct `texts` and their `compositions`, None where a text is ambiguous."""
        unambiguous = list(compress(texts, compositions))
        explicit_one_count = len(EXPLICIT_ONE.findall(" ".join(unambiguous)))
        elements = frozenset(chain.from_iterable(filter(None, compositions)))
        ambiguous = [
            text.strip() for text, parsed in zip(texts, compositions, strict=True) if not parsed
        ]

        def has_matches(pattern: re.Pattern[str], min_count: int = 1) -> bool:
            matches = filter(None, map(pattern.search, ambiguous))
            return len(list(islice(matches, min_count))) == min_count

        cluster_count = sum(1 for text in unambiguous if len(text) < 6 and CLUSTER.fullmatch(text))
        has_decimal_commas = has_matches(_DECIMAL_COMMA)
        has_comma_suffixes = has_matches(_COMMA_SUFFIX)
        has_spaced_subscripts = has_matches(SPACED_SUBSCRIPT)
        has_space_suffixes = has_matches(_SPACE_SUFFIX, _MIN_NUMBERED_SAMPLE_COUNT)
        return cls(
            frozenset(unambiguous),
            elements,
            has_explicit_ones=explicit_one_count > len(unambiguous) / 3,
            has_clusters=cluster_count >= _MIN_CLUSTER_COUNT,
            has_lost_case=not any(text != text.upper() for text in texts)
            and sum(text.isalnum() and not try_parse_strict(text) for text in ambiguous)
            >= _MIN_UPPER_CASE_COUNT,
            has_hill_order=_has_hill_order(compositions),
            has_decimal_commas=has_decimal_commas and not has_comma_suffixes,
            has_spaced_subscripts=has_spaced_subscripts and not has_space_suffixes,
            suffix_separators="," * (has_comma_suffixes and not has_decimal_commas)
            + " " * (has_space_suffixes and not has_spaced_subscripts),
            header_basis=find_header_basis(header),
            cell_bases=find_bases("\n".join(text for text in ambiguous if "%" in text)),
        )

    @property
    def has_element_evidence(self) -> bool:
        return len(self.formulas) >= _MIN_FORMULA_COUNT

    def parse_hill_formula(self, text: str) -> Composition | None:
        """Return the composition of a well-formed `text` in Hill order, if the column uses it."""
        if not self.has_hill_order or _SUSPECT_AMOUNT.search(text) or not text.isalnum():
            return None
        composition = try_parse_strict(text)
        if composition is None:
            return None
        # Such a column has no acronyms, so capitals of its own elements are a formula too.
        is_capitals = text.isupper() and text.isalpha() and self.elements.issuperset(composition)
        return composition if is_capitals or _is_hill_order(list(composition)) else None

    def is_absent_element(self, symbol: str) -> bool:
        """Return whether `symbol` is absent from a column long enough for that to be evidence."""
        return self.has_element_evidence and symbol not in self.elements

    def has_numbered_siblings(self, text: str) -> bool:
        """Return whether the column has texts like `text` with other numbers (Cu20, Cu10)."""
        code = _CODE.fullmatch(text)
        return code is not None and any(f"{code[1]}{n}" in self.formulas for n in range(10, 100))

    def is_cluster(self, text: str) -> bool:
        """Return whether `text` is an element with a count (Ag20) in a column that has others."""
        return self.has_numbered_siblings(text) or (
            self.has_clusters and bool(CLUSTER.fullmatch(text))
        )


def _is_hill_order(symbols: list[str]) -> bool:
    leading = [symbol for symbol in "CH" if symbol in symbols] if "C" in symbols else []
    return symbols in (sorted(symbols), [*leading, *sorted(set(symbols) - set(leading))])


def _has_hill_order(compositions: Sequence[Composition | None]) -> bool:
    compounds = [parsed for parsed in compositions if parsed and len(parsed) > 1]
    sampled = compounds[:: len(compounds) // _MAX_HILL_SAMPLE_SIZE + 1]
    ordered_count = sum(_is_hill_order(list(parsed)) for parsed in sampled)
    return ordered_count >= max(_MIN_FORMULA_COUNT, _MIN_HILL_FRACTION * len(sampled))


def find_header_basis(header: str) -> Basis | None:
    """Return the single percentage basis that a header such as `Alloy (wt%)` states, or None."""
    bases = find_bases(header)
    return next(iter(bases)) if len(bases) == 1 else None


NO_CONTEXT = FormulaContext()
