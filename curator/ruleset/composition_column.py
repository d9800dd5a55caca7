"""Builds the formula column that a `composition` declaration derives from its parts."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from curator.checks.relations.composition import CompositionRule
from curator.chemistry.mixtures import Mixture
from curator.config.rule_file import RuleSet
from curator.core.schema import BoundColumn
from curator.tables.table import Column

COMPOSITION_NAMES = ("composition", "formula")  # in rules, unless the table has such a column


def is_composition_name(ruleset: RuleSet, name: str) -> bool:
    """Return whether `ruleset` can derive the column `name` for a table that lacks it."""
    rule = ruleset.rules.get(CompositionRule.key)
    return name in COMPOSITION_NAMES and isinstance(rule, CompositionRule)


def choose_composition_header(headers: Collection[str]) -> str:
    """Return a header for the derived formula that is not among `headers`."""
    header = COMPOSITION_NAMES[0]
    while header in map(str.strip, headers):
        header += " (derived)"
    return header


def build_composition_column(mixture: Mixture, columns: Sequence[BoundColumn]) -> BoundColumn:
    """Return a formula column that follows the table's `columns` and has no cells of its own."""
    by_header = {column.header: column for column in reversed(columns)}
    return BoundColumn(
        len(columns),
        Column(choose_composition_header(by_header), pa.chunked_array([], pa.string())),
        "formula",
        role="formula",
        mixture=mixture,
        parts=[by_header[header] for header in mixture.headers],
    )
