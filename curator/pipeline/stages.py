"""Plans the checks in stage order and runs them through an executor."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Literal

from curator._utils.parallel import limit_blas_threads
from curator.audit.run_summary import RunSummary
from curator.audit.totals import Totals, compute_totals
from curator.checks.base import Check, GroupCheck, RowCheck
from curator.checks.cells.charges import ChargeNotationCheck
from curator.checks.cells.formulas import FormulaCheck
from curator.checks.cells.spellings import MissingTokenCheck, RaggedRowCheck, SpellingCheck
from curator.checks.cells.text_cells import TextCellCheck
from curator.checks.cells.values import ValueCheck
from curator.checks.registry import RULE_KINDS
from curator.checks.relations.composition import CompositionRule
from curator.checks.relations.equations import EquationRule
from curator.checks.relations.kept_limits import KeptLimitCheck
from curator.checks.relations.revalidation import RevalidationCheck
from curator.checks.relations.unique import NewDuplicateCheck, UniqueRule
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, Findings
from curator.core.schema import GROUNDED_RULE, BoundSchema
from curator.pipeline.coverage import find_mismatches, find_unchecked_table
from curator.pipeline.execution import execute_checks
from curator.pipeline.executor import Executor

if TYPE_CHECKING:
    from curator.audit.decisions import Decisions

# "check" evaluates the rules, "rules" adds error localization, and "all" adds the statistics.
type Depth = Literal["check", "rules", "all"]


def plan_checks(
    schema: BoundSchema, depth: Depth, reviews: Sequence[RowCheck] = ()
) -> Iterator[Check]:
    """Yield the checks for `depth` in execution order, starting with `reviews`.

    A check that `depth` does not plan is not imported, since imports dominate a small table's run.
    """
    should_localize = depth != "check"
    named_columns = schema.columns_by_name.values()
    columns = [column for column in schema.columns if should_localize or column in named_columns]
    statistics: list[Check] = []
    if depth == "all":
        from curator.checks.statistical_checks import plan_statistical_checks

        statistics += plan_statistical_checks(schema)

    def get_statistical_checks(stage: str) -> list[Check]:
        return [check for check in statistics if check.stage == stage]

    yield from reviews
    yield RaggedRowCheck()
    yield ChargeNotationCheck([column for column in columns if column.spec])
    yield SpellingCheck(columns)
    yield MissingTokenCheck([column for column in columns if column.spec])
    yield from (FormulaCheck(column) for column in schema.formula_columns if column in columns)
    if should_localize:
        from curator.checks.localization.range_repairs import suggest_range_repairs
    record_values = [item.value for item in schema.measurements if item.unit or item.property]
    if not all(column.is_declared for column in columns):
        yield TextCellCheck([column for column in columns if column not in record_values])
    yield ValueCheck(columns, suggest_range_repairs if should_localize else None)
    yield from get_statistical_checks("value")
    yield from (rule for rule in schema.rules if isinstance(rule, CompositionRule))
    if schema.measurements or any(rule.key == GROUNDED_RULE for rule in schema.rules):
        from curator.checks.evidence.planning import plan_record_checks

        yield from plan_record_checks(schema)
    for kind in RULE_KINDS.values():
        rules = [rule for rule in schema.rules if isinstance(rule, kind.spec)]
        if rules and (should_localize or not kind.spec.is_statistical):
            yield from kind.build_checks(rules, should_localize)
    yield KeptLimitCheck([rule for rule in schema.rules if isinstance(rule, EquationRule)])
    yield from get_statistical_checks("relation")
    yield RevalidationCheck()
    group_actions = {rule.on_fail for rule in schema.rules if isinstance(rule, GroupCheck)}
    if group_actions & {"blank", "repair"}:
        for rule in schema.rules:
            if isinstance(rule, UniqueRule) and rule.on_fail != "flag":
                yield NewDuplicateCheck(rule)
    yield from get_statistical_checks("sample")


def run_checks(
    executor: Executor, depth: Depth, decisions: Decisions | None, max_findings: int | None = None
) -> RunSummary:
    """Apply `decisions`, run all checks and summarize the run.

    With `max_findings`, the summary holds about that many findings, but complete counts.
    """
    schema = executor.schema
    reviews = []
    if decisions is not None:
        from curator.audit.decision_resolution import resolve_decisions

        review, resolved = resolve_decisions(decisions, schema, executor.map_partitions)
        reviews.append(review)
        schema = schema.copy_with(resolved_decisions=resolved)
        executor.update_partitions(partial(_set_schema, schema))
    has_mismatch = schema.mismatched_rules or schema.mismatched_columns
    unchecked = find_mismatches(executor.get_sample()) if has_mismatch else Findings()
    checks = list(plan_checks(schema, depth, reviews))
    if depth == "all" and not (schema.ruleset.columns or schema.ruleset.rules):
        from curator.pipeline.automatic_packs import describe_pack, plan_pack_checks
        from curator.pipeline.pack_selection import select_packs

        for pack in list(select_packs(schema)):
            checks += plan_pack_checks(pack)
            schema = schema.copy_with(notes=[*schema.notes, describe_pack(pack)])
    # The statistics' matrices are small: on a busy machine, BLAS threads lose severalfold.
    with limit_blas_threads() if depth == "all" else nullcontext():
        table_findings = schema.resolved_decisions.remove_resolved(execute_checks(executor, checks))
    for check in checks:
        if (clusters := getattr(check, "clusters", None)) is not None:
            schema = schema.copy_with(clusters=clusters)
            executor.update_partitions(partial(_set_schema, schema))
    table_findings += Findings.concat(review.build_table_findings(schema) for review in reviews)
    table_findings += _collect_reader_warnings(schema)
    results = executor.map_partitions(partial(_collect_findings, max_findings))
    logs, totals = zip(*results, strict=True)
    if not len(unchecked):
        counts = Findings.concat([table_findings, *logs]).counts
        expects_rules = depth == "check" or bool(schema.ruleset.columns or schema.ruleset.rules)
        unchecked = find_unchecked_table(schema, counts, expects_rules)
    unchecked = schema.resolved_decisions.remove_resolved(unchecked)
    table_findings = unchecked + table_findings
    run_summary = RunSummary(schema, Findings.concat([table_findings, *logs]).sort_by_row(), depth)
    run_summary.unchecked = unchecked.lines["rule"].to_pylist()
    if max_findings is not None:
        run_summary.precomputed_totals = sum(totals, compute_totals(table_findings))
    if decisions is not None:
        applied = sum(map(len, reviews[0].by_row.values()))
        run_summary.decisions = {
            "file": decisions.file,
            "sha256": decisions.sha256,
            "applied": applied,
            "stale": reviews[0].stale,
        }
    return run_summary


def _set_schema(schema: BoundSchema, dataset: Dataset) -> None:
    dataset.schema = schema


def _collect_reader_warnings(schema: BoundSchema) -> Findings:
    messages = schema.metadata.details.get("warnings", [])
    return Findings.from_fields(
        len(messages), stage="read", rule="file", message=messages, **FLAG._asdict()
    )


def _collect_findings(max_findings: int | None, dataset: Dataset) -> tuple[Findings, Totals]:
    """Return a partition's findings, limited to its part of `max_findings`, and their totals."""
    findings = Findings.concat(dataset.log)
    if max_findings is None:
        return findings, Totals()
    max_count = max_findings * len(dataset) // max(dataset.schema.row_count, 1) + 1
    return findings.select_most_important(max_count), compute_totals(findings)
