"""The pandera schema that `LoadedRuleSet.to_pandera` returns.

Its `columns` and `checks` are the only source of constraints, so pandera's schema
transformations apply. `validate` translates them to a frame's own headers and units.
"""

import re
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, cast

import pandas as pd
import pandera.pandas as pandera

from curator.checks.rule import Rule
from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.core.dataset import Dataset
from curator.core.schema import BoundSchema
from curator.errors import CuratorError
from curator.io.read import read_table
from curator.ruleset.binding import bind_nominal_schema, bind_schema
from curator.ruleset.composition_column import is_composition_name
from curator.ruleset.header_matching import HeaderMatcher
from curator.ruleset.pandera_columns import build_column, build_number_check, check_numbers

_RULE_COLUMN = "curator_column"  # metadata key: the column's name in the rules


class MatchingSchema(pandera.DataFrameSchema):
    """Its columns have the rules' names; `validate` finds them under a frame's own headers."""

    ruleset: RuleSet

    @classmethod
    def get_backend(cls, *args: Any, **kwargs: Any) -> Any:
        return pandera.DataFrameSchema.get_backend(*args, **kwargs)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MatchingSchema):
            return NotImplemented
        return vars(self) | {"ruleset": _describe_ruleset(self.ruleset)} == vars(other) | {
            "ruleset": _describe_ruleset(other.ruleset)
        }

    def validate(self, check_obj: pd.DataFrame, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(check_obj, pd.DataFrame):
            raise TypeError(f"check_obj must be a pandas DataFrame, not {type(check_obj)}.")
        schema = pandera.DataFrameSchema()
        vars(schema).update({key: value for key, value in vars(self).items() if key != "ruleset"})
        try:
            self._bind_schema(schema, check_obj)
        except CuratorError as error:
            failure = pandera.Check(lambda _: False, name="rules", error=str(error))
            schema.checks = [*(check for check in self.checks if not _is_rule(check)), failure]
        return schema.validate(check_obj, *args, **kwargs)

    def _bind_schema(self, schema: pandera.DataFrameSchema, frame: pd.DataFrame) -> None:
        """Set the columns and checks of `schema` to this one's, with the labels of `frame`."""
        names = {
            key: (column.metadata or {}).get(_RULE_COLUMN, key)
            for key, column in self.columns.items()
        }
        renamed = {name: str(key) for key, name in names.items() if name != key and key in frame}
        bound_schema = _bind_frame(self.ruleset, frame, renamed)
        schema.columns, labels = {}, {}
        for key, column in self.columns.items():
            bound_column = (
                bound_schema.columns_by_name.get(names[key])
                if names[key] == key or key in frame
                else None
            )
            label, column = key, copy(column)
            if bound_column is not None and bound_column.index < frame.shape[1]:
                label = labels[key] = frame.columns[bound_column.index]
                column.checks = [
                    build_number_check(bound_column) if _is_range(check) else check
                    for check in column.checks
                ]
            elif (
                key in frame
                and key in self.ruleset.columns
                and self.ruleset.columns[key].location.is_pack
            ):
                # The pack did not match this header, so the column holds another quantity.
                column.checks = [check for check in column.checks if not _is_range(check)]
                if column.dtype == _get_nominal_dtype(self.ruleset, key):
                    column.dtype, column.coerce = None, False
            if label in schema.columns:
                # Two schema columns match one label. The keys must differ, so one is a pattern.
                label, column.regex = f"^{re.escape(label)}$", True
            schema.columns[label] = column.set_name(label)
        if self.unique:
            schema.unique = _translate_labels(self.unique, labels)
        schema.checks = [
            _build_rule_check(self.ruleset, check.name, bound_schema) if _is_rule(check) else check
            for check in self.checks
        ]


def build_matching_schema(ruleset: RuleSet) -> MatchingSchema:
    nominal = bind_nominal_schema(ruleset)
    columns = {
        bound_column.header: build_column(nominal, bound_column) for bound_column in nominal.columns
    }
    undeclared = [
        (name, rule.location)
        for rule in ruleset.rules.values()
        for name in rule.get_required_columns()
    ]
    for name, location in [*undeclared, *ruleset.roles.values()]:
        columns.setdefault(name, pandera.Column(nullable=True, required=not location.is_pack))
    for name, column in columns.items():
        column.metadata = {_RULE_COLUMN: name}
        column.required &= not is_composition_name(ruleset, name)
    enforced = [name for name, rule in ruleset.rules.items() if rule.on_fail != "flag"]
    schema = MatchingSchema(columns, [_build_rule_check(ruleset, name) for name in enforced])
    schema.ruleset = ruleset
    return schema


def _describe_ruleset(ruleset: RuleSet) -> str:
    """A comparable form of the rules, whose syntax trees compare by identity."""
    return repr((ruleset.columns, ruleset.rules, ruleset.roles, ruleset.aliases))


def _get_nominal_dtype(ruleset: RuleSet, name: str) -> Any:
    return pandera.Column(float if ruleset.columns[name].type in ("float", "int") else None).dtype


def _translate_labels(keys: list[Any], labels: dict[Any, Any]) -> list[Any]:
    return [
        _translate_labels(key, labels) if isinstance(key, list) else labels.get(key, key)
        for key in keys
    ]


def _is_rule(check: pandera.Check) -> bool:
    return getattr(check._check_fn, "func", None) is _evaluate_rule


def _is_range(check: pandera.Check) -> bool:
    return getattr(check._check_fn, "func", None) is check_numbers


def _append_index_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with its named index levels as its last columns, so that rules can use them."""
    names = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
    return frame.assign(**{name: frame.index.get_level_values(name) for name in names})


def _bind_frame(ruleset: RuleSet, frame: pd.DataFrame, renamed: dict[str, str]) -> BoundSchema:
    """Bind `ruleset` to `frame`, with no column skipped as a mismatch.

    No column is required here: the pandera schema's own `required` decides that.
    """
    table = read_table(_append_index_columns(frame))
    headers = HeaderMatcher(table.headers)

    def is_available(name: str) -> bool:
        return (
            name in ruleset.columns
            or name in renamed
            or is_composition_name(ruleset, name)
            or bool(headers.find_candidates([name], None))
        )

    ruleset = replace(
        ruleset,
        columns={
            name: rule.model_copy(update={"required": False})
            for name, rule in ruleset.columns.items()
        },
        rules={
            name: rule
            for name, rule in ruleset.rules.items()
            if rule.location.is_pack or all(map(is_available, rule.get_required_columns()))
        },
        roles={},
        anomalies=RuleSet().anomalies,
    )
    used_names = ruleset.list_column_names()
    column_options = {name: header for name, header in renamed.items() if name in used_names}
    if (
        not column_options
        and not ruleset.rules
        and not any(
            rule.location.is_pack or headers.find_candidates([name, *rule.from_], rule.unit)
            for name, rule in ruleset.columns.items()
        )
    ):
        ruleset = RuleSet()
    bound_schema = bind_schema(ruleset, table, TableOptions(columns=column_options))
    if mismatched := {
        name: bound_column.header
        for name, (bound_column, _) in bound_schema.mismatched_columns.items()
        if name not in bound_schema.columns_by_name and bound_column.spec is None
    }:
        bound_schema = bind_schema(
            ruleset, table, TableOptions(columns=column_options | mismatched)
        )
    return bound_schema


def _build_rule_check(
    ruleset: RuleSet, name: str, bound_schema: BoundSchema | None = None
) -> pandera.Check:
    evaluate = partial(_evaluate_rule, ruleset, name, bound_schema)
    return pandera.Check(evaluate, name=name, description=ruleset.rules[name].why, ignore_na=False)


def _evaluate_rule(
    ruleset: RuleSet, name: str, bound_schema: BoundSchema | None, frame: pd.DataFrame
) -> pd.Series | bool:
    """Evaluate rule `name` on each row. `bound_schema` is None outside a MatchingSchema."""
    bound_schema = bound_schema or _bind_frame(ruleset, frame, {})
    rules = {rule.name: rule for rule in (*bound_schema.rules, *bound_schema.mismatched_rules)}
    if name not in rules:
        return True
    table = read_table(_append_index_columns(frame))
    headers = [bound_column.header for bound_column in bound_schema.columns]
    if table.headers != headers:
        # `strict="filter"` or `add_missing_columns` changed the column positions.
        by_header = dict(zip(table.headers, table.columns, strict=True))
        used_names = {
            column.header
            for column in bound_schema.get_stored_columns(rules[name].get_required_columns())
        }
        columns = [
            by_header[header] if header in used_names else by_header.get(header, table.columns[0])
            for header in headers
        ]
        table = replace(table, columns=columns)
    is_valid = cast(Rule, rules[name]).find_valid_rows(Dataset.from_table(bound_schema, table))
    return True if is_valid is None or is_valid.all() else pd.Series(is_valid, index=frame.index)
