"""The findings and counts of a run, shared by the manifest, the summary and the report."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from curator.audit.outputs import build_limit_headers
from curator.audit.totals import Totals, compute_totals
from curator.checks.cells.formulas import FORMULA_RULE
from curator.checks.relations.composition import CompositionRule
from curator.core.findings import Findings, get_column_rule_key
from curator.core.schema import BoundColumn, BoundSchema

# Stored manifests hold this text, and `list_stored_columns` looks for it.
_UNKNOWN_UNIT_NOTE = " has no unit, so the rules that need one wait for --unit {name}=UNIT."


@dataclass
class RunSummary:
    """The findings and counts of a run, as returned by `curate_in_pieces`.

    Attributes
    ----------
    row_counts : dict
        The number of rows that are "in", "kept", "rejected", "corrected" and "warned".
    rule_counts : dict
        For each rule, the number of rows that "passed", "failed" and were "not_evaluated".
    assumptions : list of str
        What was inferred while reading the table and matching its columns.
    """

    schema: BoundSchema
    findings: Findings  # in row order
    depth: str
    decisions: dict[str, Any] = field(default_factory=dict)  # file, hash and stale entries
    precomputed_totals: Totals | None = None  # set if `findings` is truncated
    unchecked: list[str] = field(default_factory=list)  # the rules of `pipeline.coverage` warnings

    @cached_property
    def totals(self) -> Totals:
        return self.precomputed_totals or compute_totals(self.findings)

    @property
    def row_counts(self) -> dict[str, int]:
        """The row counts by outcome; "corrected" and "warned" count kept rows only."""
        counts = {name: self.totals["rows", name] for name in ("rejected", "corrected", "warned")}
        total = self.schema.row_count
        return {"in": total, "kept": total - counts["rejected"], **counts}

    @property
    def column_findings(self) -> Findings:
        """The findings about a whole column or table, which have no row."""
        return self.findings.filter(self.findings.lines["row"].is_null())

    def count_by(self, name: str) -> dict[Any, int]:
        """Return the number of findings for each value of the field `name`, sorted by value."""
        counts = {value: count for (key, value), count in self.totals.items() if key == name}
        return dict(sorted(counts.items()))

    @cached_property
    def rule_counts(self) -> dict[str, dict[str, Any]]:
        """For each column's rule and each other rule: rows passed, failed and not evaluated."""
        schema, ruleset = self.schema, self.schema.ruleset
        keys = {
            get_column_rule_key(name) if name in ruleset.rules else name: get_column_rule_key(name)
            for name in ruleset.columns
        }
        reasons = {
            get_column_rule_key(name): "no such column"
            for name in ruleset.columns
            if name not in schema.columns_by_name
        } | schema.skipped_rules
        counts: dict[str, dict[str, Any]] = {}
        for label, key in (keys | {name: name for name in ruleset.rules}).items():
            passed, failed = (
                self.findings.counts[key, outcome] for outcome in ("passed", "failed")
            )
            counts[label] = {
                "passed": passed,
                "failed": failed,
                "not_evaluated": max(schema.row_count - passed - failed, 0),
            }
            if key in reasons:
                counts[label]["reason"] = reasons[key]
        return counts

    @property
    def broken_rules(self) -> list[str]:
        """The failed rules whose `on_fail` is not `flag`, and other checks that rejected a row."""
        rules = self.schema.ruleset.rules.values()
        failed_rules = (
            rule.name
            for rule in rules
            if rule.on_fail != "flag" and self.findings.counts[rule.name, "failed"]
        )
        return list(dict.fromkeys([*self.count_by("enforced"), *failed_rules]))

    def list_failures(self, strict: bool = False) -> list[str]:
        """Return the reasons why `curator check` fails; with `strict`, warnings count too."""
        reasons = [*self.broken_rules, *(f"{rule} (not checked)" for rule in self.unchecked)]
        if strict and not reasons and self.totals["lines", "unsettled"]:
            return ["warnings, with --strict"]
        return reasons

    @cached_property
    def formula_counts(self) -> dict[str, dict[str, dict[str, int]]]:
        """The row counts by formula column, outcome and reason."""
        counts: dict[str, dict[str, dict[str, int]]] = {}
        for column in self.schema.formula_columns:
            outcomes: dict[str, Counter[str]] = defaultdict(Counter)
            for (key, category), row_count in self.findings.counts.items():
                if key == f"{FORMULA_RULE}:{column.index}":
                    outcome, _, reason = category.partition(":")
                    outcomes[outcome][reason] += row_count
            if outcomes:
                counts[column.label] = {
                    outcome: dict(
                        sorted(outcomes[outcome].items(), key=lambda item: (-item[1], item[0]))
                    )
                    for outcome in ("retained", "corrected", "discarded", "unread")
                    if outcome in outcomes
                }
        return counts

    @cached_property
    def limit_columns(self) -> list[BoundColumn]:
        """The columns that gain `_min` and `_max`."""
        return [self.schema.columns[number - 1] for number in self.count_by("limits")]

    @property
    def rules_awaiting_units(self) -> list[str]:
        return self.schema.rules_awaiting_units

    @property
    def assumptions(self) -> list[str]:
        """Sentences that state what was inferred in reading the file and matching columns."""
        schema = self.schema
        notes = [f"Read with: {'; '.join(schema.metadata.notes)}."] if schema.metadata.notes else []
        notes += schema.notes
        named = schema.columns_by_name
        labels = {name: column.label for name, column in named.items()}
        if matched := [f"{name} = `{label}`" for name, label in labels.items() if label != name]:
            notes.append(f"Matched {', '.join(matched)}.")
        if comma_labels := [column.label for column in schema.columns if column.decimal_comma]:
            notes.append(f"Decimal commas in {', '.join(comma_labels)}.")
        assumed = [column for column in schema.columns if column.is_unit_assumed]
        labels_by_unit = defaultdict(list)
        for column in assumed:
            if column.is_unit_known:
                labels_by_unit[str(column.unit)].append(column.label)
        if labels_by_unit:
            by_unit = (f"{unit} for {', '.join(group)}" for unit, group in labels_by_unit.items())
            notes.append(f"With no unit given, took {'; '.join(by_unit)}.")
        notes += [
            f"{column.label}{_UNKNOWN_UNIT_NOTE.format(name=column.name)}"
            for column in assumed
            if not column.is_unit_known
        ]
        unmatched = [column for column in schema.measured_columns if column not in named.values()]
        if named and unmatched:
            notes.append(f"No rule knows {', '.join(column.label for column in unmatched)}.")
        if rules := ", ".join(sorted(schema.unitless_rules)):
            notes.append(f"Evaluated on the bare numbers, without converting units: {rules}.")
        return notes

    def build_manifest(self) -> dict[str, Any]:
        """Return the run's fields of manifest.json."""
        schema, metadata = self.schema, self.schema.metadata
        compositions = [rule for rule in schema.rules if isinstance(rule, CompositionRule)]
        roles = {
            "id": schema.id,
            "target": schema.target,
            "group": schema.group,
            "formula": next(iter(schema.formula_columns), None),
        }
        return {
            "input": {
                "file": metadata.name,
                "format": metadata.format,
                "sha256": metadata.sha256,
                "headers": [column.header for column in schema.columns],
            },
            "reading": metadata.details,
            "assumptions": self.assumptions,
            "rule_files": schema.ruleset.file_digests,
            "decisions": self.decisions or None,
            "checks": self.depth,
            "seed": schema.seed,
            "rows": self.row_counts,
            "findings": self.count_by("severity"),
            "changes": {
                "decimal_commas": [
                    column.index + 1 for column in schema.columns if column.decimal_comma
                ],
                "added_columns": build_limit_headers(schema, self.limit_columns),
            },
            "columns": [
                {
                    "header": column.header,
                    "name": column.name,
                    "type": column.type,
                    "unit": column.unit.text if column.unit and column.is_unit_known else None,
                    "identifier": column.is_identifier,
                }
                for column in schema.columns
            ],
            "names": {name: column.header for name, column in schema.columns_by_name.items()},
            "roles": {role: column and column.header for role, column in roles.items()},
            "aliases": schema.ruleset.aliases,
            **(
                {"composition": asdict(compositions[0].build_mixture(schema))}
                if compositions
                else {}
            ),
            "equations": {
                rule.name: [schema[name].header for name in names]
                for rule in schema.rules
                if (names := rule.get_interdependent_columns())
            },
            "formulas": self.formula_counts,
            "rules": self.rule_counts,
        }


def list_stored_columns(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the `columns` of a run's manifest, without any unit that the table did not have.

    Release 0.1.0 stored the rule's unit even under `assume_unit: false`. Only its note says so.
    """
    notes = manifest.get("assumptions", ())
    return [
        column | {"unit": None}
        if any(note.endswith(_UNKNOWN_UNIT_NOTE.format(name=column["name"])) for note in notes)
        else column
        for column in manifest.get("columns", ())
    ]
