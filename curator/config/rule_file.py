"""The model of a rule file, and the rule set into which rule files are merged."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from curator.chemistry import NO_CONTEXT, Formula, FormulaContext, parse_formula_column
from curator.config.anomalies import AnomalySettings
from curator.config.column_spec import ColumnSpec
from curator.config.rule_spec import (
    ConfigModel,
    RuleSpec,
    ScalarText,
    ScalarTextList,
    SourceLocation,
)

ROLES = ("id", "target", "group")


class RuleFile(ConfigModel):
    """The top level of a rule file."""

    version: Literal["1", 1] = Field(1, description="The version of the rule language.")
    description: str | None = Field(None, description="What the file is for.")
    extends: ScalarTextList = Field([], description="Packs, or files beside this one, to build on.")
    skip: ScalarTextList = Field([], description="Names of inherited rules and columns to omit.")
    id: ScalarText | None = Field(
        None, description="The column that names rows in findings and decisions."
    )
    target: ScalarText | None = Field(None, description="The property of interest.")
    group: ScalarText | None = Field(None, description="The column shared by rows from one source.")
    columns: dict[str, Any] | None = Field(None, description="Column rules, by name.")
    rules: list[Any] | None = Field(None, description="Rules on rows and groups of rows.")
    composition: Any = Field(None, description="The columns that hold one element or oxide each.")
    aliases: dict[str, ScalarText] = Field({}, description="A formula for each material name.")
    anomalies: Any = Field(None, description="Settings of the statistical checks.")


@dataclass
class RuleSet:
    """The merged declarations of one or more rule files."""

    columns: dict[str, ColumnSpec] = field(default_factory=dict)
    rules: dict[str, RuleSpec] = field(default_factory=dict)
    roles: dict[str, tuple[str, SourceLocation]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    anomalies: AnomalySettings = field(default_factory=AnomalySettings)
    file_digests: dict[str, str] = field(default_factory=dict)  # SHA-256 by file name
    formulas: dict[FormulaContext, dict[str, Formula | None]] = field(
        default_factory=dict, repr=False
    )

    def parse_formulas(
        self, texts: Iterable[str], context: FormulaContext = NO_CONTEXT
    ) -> list[Formula | None]:
        """Parse `texts` with a cache. A refused formula or a guessed repair gives None."""
        texts = list(texts)
        cache = self.formulas.setdefault(context, {})
        uncached_texts = [text for text in texts if text not in cache]
        parsed = parse_formula_column(uncached_texts, aliases=self.aliases, context=context)
        for text, formula in zip(uncached_texts, parsed, strict=True):
            is_unusable = formula.reason or (formula.guessed and not formula.has_name)
            cache[text] = None if is_unusable else formula
        return [cache[text] for text in texts]

    def list_column_names(self) -> list[str]:
        """List the declared columns, then those that each rule requires. Names may repeat."""
        required = (name for rule in self.rules.values() for name in rule.get_required_columns())
        return [*self.columns, *required]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"formulas": {}}
