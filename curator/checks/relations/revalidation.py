"""Rejects rows that fail a rule after another rule repaired or blanked one of their cells."""

from functools import partial

import numpy as np
import pyarrow.compute as pc

from curator.checks.base import RowCheck
from curator.checks.cells.values import ValueCheck
from curator.checks.relations.equations import EquationRule
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, REJECT, Findings, concat_messages
from curator.expressions.scope import Scope


class RevalidationCheck(RowCheck):
    stage = "relation"

    def check_rows(self, dataset: Dataset) -> Findings:
        lines = Findings.concat(dataset.log).lines.select(["row", "stage", "new", "severity"])
        is_changed = pc.and_(lines["new"].is_valid(), pc.not_equal(lines["severity"], "info"))
        indices = dataset.get_row_indices(np.unique(lines["row"].filter(is_changed).to_numpy()))
        if not len(indices := indices[dataset.kept[indices]]):
            return NO_FINDINGS
        changed, schema, findings = dataset.take(indices), dataset.schema, []
        for column in schema.columns:
            if column.spec is not None and column.spec.on_fail != "flag":
                reject = partial(changed.build_findings, stage=self.stage, rule=str(column.name))
                for failed_indices, message, *_ in ValueCheck([column]).find_violations(
                    changed, column
                )[0]:
                    findings.append(reject(column, failed_indices, REJECT, message=message))
        for rule in schema.rules:
            if not isinstance(rule, EquationRule) or rule.on_fail == "flag":
                continue
            if len(failed_indices := np.flatnonzero(rule.evaluate_rows(Scope(changed)).fails)):
                problems = rule.describe_failures(changed, failed_indices)
                message = concat_messages("After the changes to this row, ", problems, ".")
                findings.append(rule.report_rows(changed, failed_indices, REJECT, message=message))
        return Findings.concat(findings)
