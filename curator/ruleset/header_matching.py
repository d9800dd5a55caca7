"""Matches declared column names to table headers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from curator.tables.header_names import (
    MAX_SYMBOL_LENGTH,
    fold_name,
    normalize_name,
    remove_prefix,
    remove_qualifiers,
)
from curator.tables.units import Unit, split_header

_MAX_HEADER_LENGTH = 200  # characters; splitting a header takes quadratic time
_SEPARATOR = re.compile(r"[\s,:(\[]+")


class HeaderMatcher:
    def __init__(self, headers: Sequence[str]) -> None:
        self.headers = [header.strip() for header in headers]
        self._by_exact_header = self._build_index(self.headers)
        self._by_folded_header = self._build_index([fold_name(header) for header in self.headers])
        self._by_header_without_unit: dict[Unit | None, dict[str, list[int]]] = {}

    @staticmethod
    def _build_index(keys: Sequence[str]) -> dict[str, list[int]]:
        index = defaultdict(list)
        for header_index, key in enumerate(keys):
            index[key].append(header_index)
        return dict(index)

    def find_candidates(
        self, spellings: Sequence[str], unit: Unit | None = None
    ) -> list[list[int]]:
        """Return the indices of matching headers, in groups of equal quality, best first."""
        if len(spellings) == 1 and (exact := self._by_exact_header.get(spellings[0].strip())):
            return [exact]
        if unit not in self._by_header_without_unit:
            self._by_header_without_unit[unit] = self._build_index(
                [fold_name(split_header(header, unit)[0]) for header in self.headers]
            )
        groups = (
            tuple(group)
            for spelling in spellings
            for group in (
                self._by_exact_header.get(spelling.strip()),
                self._by_folded_header.get(fold_name(spelling)),
                self._by_header_without_unit[unit].get(fold_name(spelling)),
            )
            if group
        )
        return [list(group) for group in dict.fromkeys(groups)]

    def find_paraphrases(self, spellings: Sequence[str], unit: Unit | None = None) -> list[int]:
        """Return the indices of headers that are variants of `spellings`.

        A variant has markup, a qualifier (`σ at 300 K`), or a name followed by its symbol.
        """
        normalized_names = set(map(normalize_name, spellings))
        # Where all headers have one letter case, it does not distinguish `rA` from `Ra`.
        all_headers = "".join(self.headers)
        if all_headers.islower() or all_headers.isupper():
            convert_case = str.lower if all_headers.islower() else str.upper
            normalized_names |= {
                convert_case(name) for name in normalized_names if len(name) == MAX_SYMBOL_LENGTH
            }
        return [
            header_index
            for header_index, header in enumerate(self.headers)
            if not normalized_names.isdisjoint(_normalize_header(header, unit))
            or any(normalized_names.issuperset(pair) for pair in _list_header_splits(header, unit))
            or _matches_by_unit(header, normalized_names, unit)
        ]


def _matches_by_unit(header: str, names: set[str], unit: Unit | None) -> bool:
    """Whether `header` is one of `names` in another letter case and states a unit like `unit`."""
    stated_unit = split_header(header, unit)[1]
    if (
        unit is None
        or stated_unit is None
        or not unit.dimensions
        or not stated_unit.is_convertible_to(unit)
    ):
        return False
    return _normalize_header(header, unit)[1].casefold() in {name.casefold() for name in names}


@lru_cache(maxsize=65536)
def _normalize_header(header: str, unit: Unit | None) -> tuple[str, str]:
    """Return the normalized name in `header`, with and without its qualifiers."""
    name = split_header(remove_prefix(header), unit)[0]
    return normalize_name(name), normalize_name(remove_qualifiers(name))


@lru_cache(maxsize=65536)
def _list_header_splits(header: str, unit: Unit | None) -> list[tuple[str, str]]:
    """List every split of `header` at a separator into two normalized names."""
    name = remove_qualifiers(split_header(remove_prefix(header), unit)[0])[:_MAX_HEADER_LENGTH]
    return [
        (normalize_name(name[: match.start()]), normalize_name(name[match.end() :]))
        for match in _SEPARATOR.finditer(name)
    ]
