"""The per-table options that a caller passes as keywords or on the command line."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class TableOptions:
    sheet: str | None = None
    header: int | str | None = None
    decimal: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # headers by declared column name
    units: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    encoding: str | None = None
    records: str | None = None  # the path of the list of records in nested JSON
    property: str | None = None  # the property of a long table without a property column
