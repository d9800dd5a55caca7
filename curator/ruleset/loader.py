"""Loads rule files, packs and dictionaries, and merges them into one rule set."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from curator.checks.registry import RULE_KINDS
from curator.checks.relations.composition import CompositionRule
from curator.checks.rule import Rule
from curator.chemistry import parse_formula
from curator.config.anomalies import AnomalySettings
from curator.config.catalog import load_catalog
from curator.config.column_spec import ColumnSpec
from curator.config.packs import get_pack_path, list_packs
from curator.config.rule_file import ROLES, RuleFile, RuleSet
from curator.config.rule_spec import ConfigModel, RuleSpec, SourceLocation
from curator.config.yaml_document import KeyPath, YamlDocument, list_model_keys
from curator.errors import RuleError, suggest_nearest_choice
from curator.ruleset.binding import bind_nominal_schema
from curator.ruleset.quantity_defaults import add_quantity_defaults, get_quantity_key

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

MAX_FILES = 50  # in one chain of `extends`

type RuleSource = str | PathLike[str] | Mapping[str, Any]
type Rules = RuleSource | Sequence[RuleSource] | LoadedRuleSet | None


class LoadedRuleSet(RuleSet):
    """The merged and validated rules that `load_rules` returns."""

    def to_pandera(self) -> DataFrameSchema:
        """Export the rules as a pandera schema that every clean table passes.

        Returns
        -------
        pandera.pandas.DataFrameSchema
            A schema whose `validate` matches headers and converts units as a run does. It omits
            the constraints with ``on_fail: flag``.

        Examples
        --------
        >>> import curator
        >>> rules = curator.load_rules({"columns": {"ZT": {"range": [0, 4]}}})
        >>> list(rules.to_pandera().columns)
        ['ZT']
        """
        from curator.ruleset.exported_schema import build_matching_schema

        return build_matching_schema(self)


def load_rules(rules: Rules = None, *more: RuleSource) -> LoadedRuleSet:
    """Load rule files, built-in packs and dictionaries, and merge them into one rule set.

    Parameters
    ----------
    rules : str, path, dict, list of these, or rule set, optional
        A rule file's path, a pack's name, or a dictionary with the structure of a rule file.
        The result of an earlier call is returned unchanged.
    *more : str, path or dict
        Further sources. A later source overrides the columns and rules of an earlier one.

    Returns
    -------
    LoadedRuleSet
        The rules, for the `rules` parameter of `curate` and `check`, or for `to_pandera`.

    Raises
    ------
    RuleError
        If a source does not exist or is invalid. The message gives the file and line.

    Examples
    --------
    >>> import curator
    >>> rules = curator.load_rules("thermoelectric", {"columns": {"ZT": {"range": [0, 3.5]}}})
    >>> print(rules.columns["ZT"].range)
    [0, 3.5]
    """
    if isinstance(rules, LoadedRuleSet):
        return rules
    sources = [rules] if isinstance(rules, str | PathLike | Mapping) else list(rules or ())
    ruleset = LoadedRuleSet()
    for source in (*sources, *more):
        if isinstance(source, Mapping):
            _DocumentLoader(ruleset, YamlDocument("rules", dict(source))).merge_document()
        else:
            _load_file(ruleset, _resolve_source_path(str(source), Path()), ())
    for rule in ruleset.rules.values():
        ruleset.file_digests |= cast(Rule, rule).get_file_digests()
    bind_nominal_schema(ruleset)
    return ruleset


def _resolve_source_path(source: str, directory: Path) -> Path:
    """Return the path of `source`: a file relative to `directory`, or else a pack."""
    path = directory / source
    if source in list_packs() and not path.is_file():
        return get_pack_path(source)
    return path if path.is_file() or path.suffix or path.name != source else get_pack_path(source)


@cache
def _read_pack(path: Path, name: str) -> YamlDocument:
    """Parse a built-in pack once. Validation copies the document and never changes it."""
    return YamlDocument.read(path, name, is_trusted=True)


def _load_file(ruleset: RuleSet, path: Path, ancestors: tuple[Path, ...]) -> None:
    is_pack = path in list_packs().values()
    name = f"pack {path.stem}" if is_pack else str(path)
    document = _read_pack(path, name) if is_pack else YamlDocument.read(path, name)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    # A base that two files share is read once, so that it does not undo the first file's overrides.
    if not ancestors or name not in ruleset.file_digests:
        _DocumentLoader(
            ruleset, document, path.parent, (*ancestors, path.resolve()), is_pack
        ).merge_document()
    ruleset.file_digests[name] = digest


@dataclass
class _DocumentLoader:
    """Merges one rule document, and those that it extends, into a rule set."""

    ruleset: RuleSet
    document: YamlDocument
    directory: Path = Path()
    ancestors: tuple[Path, ...] = ()
    is_pack: bool = False

    def merge_document(self) -> None:
        build_error = self.document.build_error
        if not self.document.content:
            raise build_error((), "The rule file is empty.", "`curator init` drafts one.")
        file = self.document.validate_model(RuleFile, self.document.content)
        for index, base in enumerate(file.extends):
            self._load_base_file(base, ("extends", index))
        for name in file.skip:
            self._remove_inherited(name)
        for name in (columns := file.columns or {}):
            self._add_column(name, columns)
        if file.composition is not None:
            self.ruleset.rules[CompositionRule.key] = self._parse_declaration(
                CompositionRule, file.composition, (CompositionRule.key,)
            )
        self._add_rules(file.rules or [])
        for role in ROLES:
            if (name := getattr(file, role)) is not None:
                self.ruleset.roles[role] = name, self._get_location((role,))
        for alias, formula in file.aliases.items():
            if (parsed := parse_formula(formula)).verdict == "rejected":
                raise build_error(("aliases", alias), parsed.message, "Give a fixed formula.")
            self.ruleset.aliases[alias] = formula
        if file.anomalies is not None:
            self.ruleset.anomalies = self._parse_declaration(
                AnomalySettings, file.anomalies, ("anomalies",)
            )

    def _get_location(self, key_path: KeyPath) -> SourceLocation:
        return SourceLocation(self.document.file, self.document.get_line(key_path), self.is_pack)

    def _parse_declaration(self, model: type[ConfigModel], content: Any, key_path: KeyPath) -> Any:
        declaration = self.document.validate_model(model, content, key_path)
        declaration._location = self._get_location(key_path)
        return declaration

    def _load_base_file(self, base: str, key_path: KeyPath) -> None:
        try:
            path = _resolve_source_path(base, self.directory)
        except RuleError as error:
            raise self.document.build_error(key_path, error.problem, error.remedy) from None
        if not path.is_file():
            raise self.document.build_error(
                key_path, f"There is no file `{base}`.", "Give its path from this file."
            )
        if path.resolve() in self.ancestors or len(self.ancestors) > MAX_FILES:
            problem = f"`extends: {base}` leads in a cycle, or through over {MAX_FILES} files."
            raise self.document.build_error(key_path, problem, "Remove one of the `extends`.")
        _load_file(self.ruleset, path, self.ancestors)

    def _remove_inherited(self, name: str) -> None:
        if name not in self.ruleset.rules and name not in self.ruleset.columns:
            remedy = suggest_nearest_choice(name, [*self.ruleset.rules, *self.ruleset.columns])
            raise self.document.build_error(("skip",), f"There is no `{name}` to skip.", remedy)
        if self.ruleset.rules.pop(name, None) is None:
            del self.ruleset.columns[name]
            self.ruleset.rules = {
                key: rule
                for key, rule in self.ruleset.rules.items()
                if name not in rule.get_required_columns()
            }
            self.ruleset.roles = {
                role: entry for role, entry in self.ruleset.roles.items() if entry[0] != name
            }

    def _add_column(self, name: str, columns: Mapping[str, Any]) -> None:
        keys = {} if columns[name] is None else columns[name]
        if (key := get_quantity_key(keys)) is not None:
            if key not in load_catalog():
                raise self.document.build_error(
                    ("columns", name, "quantity"),
                    f"The catalog has no quantity `{key}`.",
                    suggest_nearest_choice(key, load_catalog()),
                )
            keys = add_quantity_defaults(name, columns)
        spec: ColumnSpec = self._parse_declaration(ColumnSpec, keys, ("columns", name))
        base = self.ruleset.columns.get(name)
        self.ruleset.columns[name] = spec if base is None else spec.inherit_from(base)

    def _add_rules(self, entries: list[Any]) -> None:
        seen = set()
        for index, entry in enumerate(entries):
            rule: RuleSpec = self._parse_declaration(
                self._get_rule_model(entry, ("rules", index)), entry, ("rules", index)
            )
            if rule.name in seen:
                raise rule.location.build_error(
                    f"Two rules are named `{rule.name}`.", "Rename one."
                )
            seen.add(rule.name)
            self.ruleset.rules[rule.name] = rule

    def _get_rule_model(self, entry: Any, key_path: KeyPath) -> type[RuleSpec]:
        keys = list(entry) if isinstance(entry, dict) else []
        if kinds := [key for key in keys if key in RULE_KINDS]:
            if len(kinds) == 1:
                return RULE_KINDS[kinds[0]].spec
            raise self.document.build_error(
                key_path, f"This rule has both `{kinds[0]}` and `{kinds[1]}`.", "Make it two rules."
            )
        valid_keys = [key for kind in RULE_KINDS.values() for key in list_model_keys(kind.spec)]
        for key in keys:
            if key not in valid_keys:
                raise self.document.build_error(
                    (*key_path, key),
                    f"Unknown key `{key}`.",
                    suggest_nearest_choice(key, valid_keys),
                )
        raise self.document.build_error(
            key_path,
            "This rule has no kind.",
            f"Give it a `name` and one of: {', '.join(RULE_KINDS)}.",
        )
