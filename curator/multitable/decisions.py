"""The decisions that settle the conflicts of a merge."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from curator.config.rule_spec import ConfigModel, SourceLocation
from curator.config.yaml_document import YamlDocument


class MergeDecision(ConfigModel):
    """Chooses one of the reported values of a property in a merged row, or none."""

    formula: str = ""
    property: str
    conditions: dict[str, str | None] = Field({})
    use: float | None = Field(None, allow_inf_nan=False)
    drop: bool = False
    note: str | None = None

    @model_validator(mode="after")
    def _validate_action(self) -> Self:
        if (self.use is not None) == self.drop:
            raise ValueError("A decision does one thing. Give `use: VALUE` or `drop: true`.")
        return self


class _DecisionsFile(ConfigModel):
    version: Literal["1", 1] = 1
    conflicts: list[Any] | None


@dataclass
class MergeDecisions:
    entries: list[MergeDecision]
    path: Path
    sha256: str

    @classmethod
    def read_file(cls, path: Path) -> Self:
        document = YamlDocument.read(path)
        if isinstance(document.content, dict) and "decisions" in document.content:
            raise document.build_error(
                ("decisions",),
                "These decisions are about the cells of one table.",
                "Give them to `curator run`, and merge the directory that it writes.",
            )
        contents = document.validate_model(_DecisionsFile, document.content or {}).conflicts or []
        entries = []
        for index, content in enumerate(contents):
            entry = document.validate_model(MergeDecision, content, ("conflicts", index))
            entry._location = SourceLocation(document.file, document.get_line(("conflicts", index)))
            entries.append(entry)
        return cls(entries, path, hashlib.sha256(path.read_bytes()).hexdigest())
