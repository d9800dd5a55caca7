"""Detection of category variants that differ only in letter case, a plural or a typo."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from curator.checks.base import FittedCheck, RowCheck
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings
from curator.core.schema import BoundColumn

_MAX_CATEGORY_COUNT = 500  # most frequent values compared; the cost is quadratic
_WORDS = re.compile(r"[^\W\d_]{3}")
# Each of these letters makes another substance or class: sulfide and sulfite, alkane and alkene.
_ENDING = re.compile(r"(?:id|it|at|in|an|en|yn)e?$|(?:ic|ous)$")
_MIN_TYPO_LENGTH = 5  # letters; shorter words one edit apart are often distinct
_MAX_CATEGORY_LENGTH = 60  # characters; longer cells are free text
_MIN_FREQUENCY_RATIO = 2  # how many times more frequent a category is than its typo


def _normalize_category(text: str) -> str:
    return re.sub(r"[\s_\-]+", "", text).casefold().removesuffix("s")


def _is_typo(text: str, category: str) -> bool:
    """Whether `text` is one insertion, deletion, substitution or transposition from `category`."""
    stems = stem, other = _normalize_category(text), _normalize_category(category)
    shorter, longer = sorted(map(len, stems))
    if shorter < _MIN_TYPO_LENGTH or longer - shorter > 1 or stem[0] != other[0]:
        return False
    has_same_digits = re.findall(r"\d", stem) == re.findall(r"\d", other)
    if _ENDING.sub("", stem) == _ENDING.sub("", other) or not has_same_digits:
        return False
    match_length = sum(block.size for block in SequenceMatcher(None, *stems).get_matching_blocks())
    return longer - match_length <= 1


def find_closest_category(text: str, categories: Iterable[str]) -> str | None:
    """Return the category of which `text` is a variant, or None unless there is exactly one."""
    categories = list(categories)
    exact_matches = [
        category
        for category in categories
        if _normalize_category(category) == _normalize_category(text)
    ]
    matches = exact_matches or [category for category in categories if _is_typo(text, category)]
    return matches[0] if len(matches) == 1 else None


@dataclass
class CategoryVariantCheck(FittedCheck):
    """Report rare variants of a more frequent category in a column without declared values."""

    stage = "value"
    column: BoundColumn

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        encoded = sample.encode_text(self.column)
        counts = np.bincount(encoded.codes[encoded.codes >= 0], minlength=len(encoded.values))
        word_counts = Counter(
            {
                text: count
                for text, count in zip(encoded.values, counts.tolist(), strict=True)
                if len(text) < _MAX_CATEGORY_LENGTH
                and _WORDS.search(text)
                and not re.search(r"\d", text)
            }
        )
        category_counts: dict[str, int] = {}
        corrections = {}
        for text, count in word_counts.most_common(_MAX_CATEGORY_COUNT):
            category = find_closest_category(text, category_counts)
            if category and (
                _normalize_category(category) == _normalize_category(text)
                or category_counts[category] >= _MIN_FREQUENCY_RATIO * count
            ):
                corrections[text] = category
            else:
                category_counts[text] = count
        return (_FittedVariantCheck(self.column, corrections) if corrections else None), NO_FINDINGS


@dataclass
class _FittedVariantCheck(RowCheck):
    stage = "value"
    column: BoundColumn
    corrections: Mapping[str, str]

    def check_rows(self, dataset: Dataset) -> Findings:
        encoded = dataset.encode_text(self.column)
        outcome = FLAG if self.column.is_declared else NOTE
        return Findings.concat(
            dataset.build_findings(
                self.column,
                np.flatnonzero((encoded.codes == code) & dataset.kept),
                outcome,
                stage=self.stage,
                rule="category-variant",
                suggestion=self.corrections[text],
                message=(
                    f"`{text}` looks like a spelling of `{self.corrections[text]}`, which"
                    f" {self.column.label} has more often: list it under `synonyms` if so."
                ),
            )
            for code, text in enumerate(encoded.values)
            if text in self.corrections
        )
