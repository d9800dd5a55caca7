"""The options of a merge that apply to every source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.tables.header_names import normalize_name
from curator.tables.units import split_header


@dataclass(frozen=True)
class MergeOptions:
    ruleset: RuleSet
    table: TableOptions  # its `columns` and `units` are chosen for each source
    by: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # headers by name
    units: Mapping[str, str] = field(default_factory=dict)


def is_column_named(name: str, header: str, declared_name: str | None = None) -> bool:
    """Return whether an option's `name` refers to `header`, with or without its unit."""
    spellings = (header, split_header(header)[0], declared_name or header)
    return normalize_name(name) in map(normalize_name, spellings)
