"""The model and the reader of decisions files, which record a reviewer's actions."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from curator.config.rule_spec import ConfigModel, SourceLocation
from curator.config.yaml_document import YamlDocument
from curator.tables.table import ReadMetadata


class Entry(ConfigModel):
    """The keys that decisions and notes share: a row, and optionally a cell or rule in it."""

    id: str | None = None
    fingerprint: str | None = None
    row: int | None = Field(None, ge=1)
    whole_table: bool = False  # for a finding that is about no row
    column: str | None = None
    column_number: int | None = Field(None, ge=1)  # distinguishes columns that share a header
    rule: str | list[str] | None = None
    note: str | None = None

    @field_validator("fingerprint")
    @classmethod
    def _validate_fingerprint(cls, fingerprint: str | None) -> str | None:
        if fingerprint is not None and not re.fullmatch(r"[0-9a-f]{16}-[1-9][0-9]*", fingerprint):
            raise ValueError(f"`{fingerprint[:80]}` is not a fingerprint. Copy it from the report.")
        return fingerprint

    @model_validator(mode="after")
    def _validate_row_name(self) -> Self:
        names = (self.id, self.fingerprint, self.row)
        if sum(name is not None for name in names) + self.whole_table != 1:
            raise ValueError("An entry names its row once. Give `id`, `row` or `fingerprint`.")
        if self.rule == []:
            raise ValueError("`rule` is an empty list. Name a rule, or remove the key.")
        return self

    @property
    def rules(self) -> list[str]:
        return self.rule if isinstance(self.rule, list) else [self.rule] if self.rule else []

    @property
    def row_name(self) -> str:
        if self.row is not None:
            return f"number {self.row}"
        return f"fingerprint {self.fingerprint}" if self.id is None else f"id {self.id.strip()}"

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Note(Entry):
    """A remark that decides nothing. A run only passes it on to its report."""

    note: str


class Decision(Entry):
    """An entry that sets a cell, keeps a finding's value, or drops a row."""

    old: str | None = None
    set: str | None = None
    keep: bool = False
    drop: bool = False

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        for key in ("set", "old"):
            if key in self.model_fields_set and getattr(self, key) is None:
                setattr(self, key, "")
        if (self.set is not None) + self.keep + self.drop != 1:
            raise ValueError("A decision does one thing. Give `set`, `keep: true` or `drop: true`.")
        if self.set is not None and self.column is None and self.column_number is None:
            raise ValueError("`set` needs the `column` to change. Add it.")
        if self.whole_table and not (self.keep and self.rule and self.old is None):
            raise ValueError("`whole_table` goes with a `rule` and `keep: true`, and has no `old`.")
        if self.row is not None and self.old is None:
            raise ValueError(
                "`row` needs `old`, because sorting the table would move the decision to another "
                "row. Add a cell of that row as it came."
            )
        return self

    @property
    def kind(self) -> str:
        return "keep" if self.keep else "drop" if self.drop else "set"


class DecisionResolution(NamedTuple):
    """A decision with the row and column that it was matched to."""

    decision: Decision
    row: int | None = None
    column_number: int | None = None
    stale: str | None = None  # the reason, if the decision no longer matches the table


class NoteResolution(NamedTuple):
    """A note with its row and column, each None if the table has no single match."""

    note: Note
    row: int | None
    column_number: int | None


class _DecisionsFile(ConfigModel):
    version: Literal["1", 1] = 1
    table: str | None = None
    decisions: list[Any] | None
    notes: list[Any] | None = None


@dataclass
class Decisions:
    """The contents of a decisions file, with the file's name and hash."""

    entries: list[Decision]
    notes: list[Note]
    table: str | None  # the table that they were made for, as `get_table_name` gives it
    document: YamlDocument
    file: str
    sha256: str
    # A run sets these. `applied` has no stale or repeated decisions.
    resolutions: list[DecisionResolution] = field(default_factory=list)
    note_resolutions: list[NoteResolution] = field(default_factory=list)
    applied: list[Decision] = field(default_factory=list)

    @classmethod
    def read_file(cls, path: Path) -> Decisions:
        """Read and validate the file at `path`, recording each entry's line number."""
        document = YamlDocument.read(path)
        content = document.validate_model(_DecisionsFile, document.content or {})
        return cls(
            _validate_entries(document, "decisions", Decision, content.decisions),
            _validate_entries(document, "notes", Note, content.notes),
            content.table,
            document,
            path.name,
            hashlib.sha256(path.read_bytes()).hexdigest(),
        )


def get_table_name(metadata: ReadMetadata) -> str:
    """Return the name by which a decisions file refers to its table: the file, and its sheet."""
    sheet = metadata.details.get("sheet")
    return f"{metadata.name}, sheet {sheet}" if sheet else metadata.name


def _validate_entries[Model: Entry](
    document: YamlDocument, key: str, model: type[Model], contents: list[Any] | None
) -> list[Model]:
    entries = []
    for index, content in enumerate(contents or ()):
        entry = document.validate_model(model, content, (key, index))
        entry._location = SourceLocation(document.file, document.get_line((key, index)))
        entries.append(entry)
    return entries
