"""Selection of the descriptor columns and the formula encoding for `reduce` and `screen`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from curator.errors import InputError
from curator.learn.features.columns import select_columns
from curator.learn.features.feature_matrix import FeatureMatrix, build_features
from curator.learn.selection.target import read_target
from curator.source import Source

type Names = str | Sequence[str]


def assign_roles(source: Source, **name_by_role: str | None) -> Source:
    """Return `source` with each role (`formula`, `group`) set to the named column, if any."""
    headers: dict[str, Any] = {
        role: source.resolve_header(name) for role, name in name_by_role.items() if name
    }
    return replace(source, **headers) if headers else source


def find_usable_columns(
    source: Source,
    exclude: Sequence[str | None],
    targets: Sequence[str],
    names: Names | None = None,
) -> tuple[list[str], list[str]]:
    """Return the headers of the descriptors in `names`, by default all usable ones, and notes.

    A column that gives away one of `targets` is omitted, or gets a warning if it is named.
    """
    recorded = [read_target(source, header).recorded for header in targets]
    selection = select_columns(
        source, names or "all", exclude, [] if names else [source.formula], recorded
    )
    headers = [*filter(None, [selection.formula]), *selection.numbers, *selection.categories]
    return headers, [*selection.notes, *selection.warnings]


def build_descriptors(
    source: Source, exclude: Sequence[str | None], columns: Names | None, encoding: str | None
) -> FeatureMatrix:
    """Build features from `columns` and `encoding`; with neither, use the `moments` encoding."""
    if not (columns or source.formula):
        problem = "No column can serve as a descriptor."
        raise InputError(problem, "Name some with `features=` or `formula=`.", source.name)
    encoding = encoding or (None if columns else "moments")
    return build_features(
        source, exclude=exclude, features=columns, encoding=encoding, fractions=True
    )
