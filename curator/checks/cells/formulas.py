"""The formula stage, which retains, corrects or discards each formula cell."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from curator.checks.base import FittedCheck, RowCheck
from curator.checks.cells.formula_conventions import (
    classify_refusal,
    find_conventions,
    lacks_evidence,
)
from curator.checks.failures import build_failure_findings
from curator.chemistry import (
    Formula,
    FormulaContext,
    check_curated_formulas,
    fit_column_context,
    parse_formula_column,
)
from curator.config.rule_spec import OnFail
from curator.core.dataset import Dataset
from curator.core.findings import (
    FLAG,
    NO_FINDINGS,
    NOTE,
    REPAIR,
    RESPELL,
    Findings,
    Outcome,
    get_column_rule_key,
)
from curator.core.schema import BoundColumn, BoundSchema

FORMULA_RULE = "formula"
# Fixes that remove information from the cell. They apply only to a column that a rule declares.
_LOSSY_FIXES = frozenset(("role", "citation", "oxidation"))


@dataclass
class FormulaCheck(FittedCheck):
    """Check a formula column, using its other cells to rank the readings of a malformed one."""

    stage = "formula"
    column: BoundColumn

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        column, (codes, texts) = self.column, sample.encode_text(self.column)
        context = fit_column_context(texts, column.header)
        if column.is_declared and not _tolerates_ions(column):
            return _FittedFormulaCheck(column, context), NO_FINDINGS
        row_counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:].tolist()
        conventions = [
            convention
            for convention in find_conventions(texts, row_counts, context)
            if convention.kind == "ion" or not column.is_declared
        ]
        notes = (
            sample.build_findings(
                column,
                None,
                NOTE,
                stage=self.stage,
                rule=FORMULA_RULE,
                message=(
                    f"{column.label} has {convention.description}, such as"
                    f" `{convention.example}`, in {convention.row_count:,} of {len(sample):,}"
                    " rows. That is normal for this column, so they get no warnings."
                ),
            )
            for convention in conventions
        )
        kinds = frozenset(convention.kind for convention in conventions)
        return _FittedFormulaCheck(column, context, kinds), Findings.concat(notes)


def _tolerates_ions(column: BoundColumn) -> bool:
    """Whether a pack declares `column`, and would only flag an ion in it."""
    spec = column.spec
    return bool(
        spec and spec.location.is_pack and spec.on_refusal.get("ion", spec.on_fail) == "flag"
    )


@dataclass
class _FittedFormulaCheck(RowCheck):
    stage = "formula"
    column: BoundColumn
    context: FormulaContext
    conventions: frozenset[str] = frozenset()  # the kinds of refusal that are not reported

    def check_rows(self, dataset: Dataset) -> Findings:
        ruleset, name = dataset.schema.ruleset, self.column.name or FORMULA_RULE
        encoded = dataset.encode_text(self.column)
        formulas = parse_formula_column(
            encoded.values, aliases=ruleset.aliases, context=self.context
        )
        row_counts = np.bincount(encoded.codes + 1, minlength=len(formulas) + 1)[1:].tolist()
        counts: Counter[tuple[str, str]] = Counter()
        codes_by_action = defaultdict(list)
        cache = ruleset.formulas.setdefault(self.column.formula_context, {})
        for code, formula in enumerate(formulas):
            # Only readings that no context changes, since `self.context` is from another sample.
            if formula.verdict == "ok" and not (
                formula.labels or formula.warning or formula.guessed or formula.assumption
            ):
                cache[formula.text] = formula
            action, row_count = self._choose_action(formula), row_counts[code]
            if action == FLAG and self._may_be_any_name(dataset.schema, formula):
                action = NOTE
            counts[f"{FORMULA_RULE}:{self.column.index}", _get_summary_key(formula, action)] += (
                row_count
            )
            if self.column.is_declared:
                status = "failed" if formula.reason else "passed"
                counts[get_column_rule_key(name), status] += row_count
            if action:
                codes_by_action[action].append(code)
        findings = Findings(counts=counts)
        for action, codes in codes_by_action.items():
            indices = np.flatnonzero(np.isin(encoded.codes, codes))
            formula_indices = np.searchsorted(codes, encoded.codes[indices])
            selected = [formulas[code] for code in codes]
            is_rewritten = action in (RESPELL, REPAIR)
            details: dict[str, Any] = {
                "stage": self.stage,
                "rule": name,
                "message": pa.array(
                    [_format_message(item, is_rewritten) for item in selected]
                ).take(formula_indices),
                "new" if is_rewritten else "suggestion": pa.array(
                    [
                        self._get_replacement(item) if is_rewritten else _get_suggestion(item)
                        for item in selected
                    ],
                    pa.string(),
                ).take(formula_indices),
            }
            if isinstance(action, Outcome):
                findings += dataset.build_findings(self.column, indices, action, **details)
            else:
                findings += build_failure_findings(dataset, self.column, indices, action, **details)
        return findings

    def _choose_action(self, formula: Formula) -> Outcome | OnFail | None:
        """Return an outcome, the `on_fail` policy of a declared column, or None if valid."""
        spec = self.column.spec if self.column.is_declared else None
        if formula.reason:
            if classify_refusal(formula) in self.conventions:
                return None
            if spec is None:
                return None if formula.reason == "missing" else FLAG
            if formula.is_undecided and formula.reason not in spec.on_refusal:
                return "repair" if self._can_apply_suggestion(formula) else FLAG
            return spec.on_refusal.get(formula.reason, spec.on_fail)
        if self._can_apply_suggestion(formula):
            return REPAIR
        is_doubtful = formula.guessed or formula.warning
        if spec is None and lacks_evidence(formula, self.context):
            return NOTE
        if formula.corrected and self._may_rewrite(formula):
            return REPAIR if is_doubtful else RESPELL
        return FLAG if is_doubtful else NOTE if formula.message else None

    def _may_be_any_name(self, schema: BoundSchema, formula: Formula) -> bool:
        """Whether the cell is a record's material, which needs no formula unless a rule says so."""
        records = schema.record_columns
        if records is None or self.column.is_declared:
            return False
        return bool(formula.reason or records.passage or formula.has_name or not formula.guessed)

    @property
    def _applies_suggestions(self) -> bool:
        rule = self.column.spec
        return self.column.is_declared and rule is not None and rule.on_fail == "repair"

    def _can_apply_suggestion(self, formula: Formula) -> bool:
        if not (self._applies_suggestions and formula.suggestion):
            return False
        return all(check_curated_formulas({}, self.column.header, [formula.suggestion]))

    def _may_rewrite(self, formula: Formula) -> bool:
        if formula.has_name:
            return self._applies_suggestions
        is_lossy = any(fix.kind in _LOSSY_FIXES for fix in formula.fixes)
        return self.column.is_declared or not (formula.guessed or is_lossy)

    def _get_replacement(self, formula: Formula) -> str | None:
        return formula.suggestion if self._can_apply_suggestion(formula) else formula.corrected


def _get_summary_key(formula: Formula, action: Outcome | OnFail | None) -> str:
    """Return the `status:reason` key under which the summary counts `formula`."""
    if formula.reason:
        if action == "repair" and _get_suggestion(formula):
            return "corrected:spelling"
        is_discarded = action in ("reject", "blank", "repair")
        return f"{'discarded' if is_discarded else 'unread'}:{formula.reason}"
    if action in (RESPELL, REPAIR):
        return f"corrected:{formula.fixes[-1].kind if formula.fixes else 'spelling'}"
    return "retained:"


def _get_suggestion(formula: Formula) -> str | None:
    """Return the suggested formula; None if it is ambiguous, as the message lists its readings."""
    if formula.reason == "ambiguous" and not formula.is_undecided:
        return None
    return formula.suggestion or formula.corrected


def _format_message(formula: Formula, is_rewritten: bool) -> str:
    if formula.corrected and not is_rewritten:
        return f"{formula.message} The cell is unchanged."
    return formula.message
