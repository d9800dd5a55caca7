"""Loads and curates one source of a merge: a table, a result or a run directory."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from curator.api import Result
from curator.audit.outputs import AUDIT_FILE
from curator.audit.run_summary import list_stored_columns
from curator.audit.undo import StoredRun
from curator.config.column_spec import ColumnSpec
from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundSchema
from curator.io.read import read_table
from curator.multitable.options import MergeOptions, is_column_named
from curator.pipeline.executor import InMemoryExecutor
from curator.pipeline.stages import run_checks
from curator.ruleset.binding import NoMatchingColumnError, bind_schema
from curator.tables.table import Table

type MergeSource = str | PathLike[str] | pd.DataFrame | Result


@dataclass
class CuratedSource:
    dataset: Dataset
    findings: pa.Table
    sha256: str | None
    used_options: set[tuple[str, str]]  # pairs of a parameter and a name that this source has


def curate_source(source: MergeSource, options: MergeOptions) -> CuratedSource:
    """Run the rules on a table, or replay the audit log of a run.

    The rules of the merge run on a run too, after its own changes.
    """
    log, manifest = Findings(), dict[str, Any]()
    if isinstance(source, Result):
        table, log = source.dataset.table, source.run_summary.findings
        manifest = source.run_summary.build_manifest()
    elif isinstance(source, str | PathLike) and Path(source).is_dir():
        run = StoredRun(Path(source))
        table, log, manifest = run.rebuild_input(), Findings(run.read_findings()), run.manifest
    else:
        table = _read_source_table(source, options.table)
    schema, used_options = _bind_source(table, options, manifest)
    dataset = Dataset.from_table(schema, table)
    apply_findings(dataset, log.filter(log.lines["row"].is_valid()))
    if not manifest or options.ruleset.columns or options.ruleset.rules:
        log = run_checks(InMemoryExecutor(dataset), "rules", None).findings
    digest = table.metadata.sha256 or manifest.get("outputs", {}).get(AUDIT_FILE)
    return CuratedSource(dataset, log.lines, digest, used_options)


def _read_source_table(source: str | PathLike[str] | pd.DataFrame, options: TableOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        levels = [name for name in source.index.names if name and name not in source.columns]
        source = source.reset_index(levels) if levels else source
    return read_table(
        source,
        sheet=options.sheet,
        header=options.header,
        decimal=options.decimal,
        encoding=options.encoding,
    )


def _bind_source(
    table: Table, options: MergeOptions, manifest: dict[str, Any]
) -> tuple[BoundSchema, set[tuple[str, str]]]:
    """Bind those rules and options that fit `table`; another source may have the other columns."""
    headers = [header.strip() for header in table.headers]
    columns = {
        name: header
        for name, candidates in options.columns.items()
        for header in candidates
        if header.strip() in headers
    }
    used_options = {("columns", header) for header in columns.values()}
    if not options.ruleset.columns:
        stored_names = manifest.get("names", {}).items()
        columns = {
            name: header
            for name, header in stored_names
            if header not in columns.values() and table.headers.count(header) == 1
        } | columns
    ruleset, units = _relax_ruleset(options.ruleset, list(columns)), {}
    ruleset.aliases = manifest.get("aliases", {}) | ruleset.aliases
    for name, unit in options.units.items():
        header = next((header for header in headers if is_column_named(name, header)), None)
        if key := name if name in ruleset.columns else header:
            units[key] = unit
    stored_columns = list_stored_columns(manifest)

    def bind_table(ruleset: RuleSet, units: dict[str, str]) -> BoundSchema:
        table_options = replace(options.table, columns=columns, units=units)
        return bind_schema(ruleset, table, table_options, stored_columns)

    # A `units` entry is for the columns that state no unit, which only binding reveals.
    try:
        schema = bind_table(ruleset, {})
    except NoMatchingColumnError:
        schema = bind_table(ruleset := RuleSet(aliases=ruleset.aliases), {})
    units = {
        key: unit
        for key, unit in units.items()
        for column in schema.columns
        if key in (column.name, column.label)
        and (column.unit is None or column.is_unit_assumed or not column.is_unit_known)
    }
    return bind_table(ruleset, units) if units else schema, used_options


def _relax_ruleset(ruleset: RuleSet, extra_names: list[str]) -> RuleSet:
    """Return a copy in which every column is optional, and `extra_names` are declared."""
    names = [*extra_names, *(name for name, _ in ruleset.roles.values())]
    names += [
        name
        for rule in ruleset.rules.values()
        if not rule.location.is_pack
        for name in rule.get_required_columns()
    ]
    specs = {
        name: ColumnSpec(**({"type": "formula", "on_fail": "flag"} if name == "formula" else {}))
        for name in names
    } | ruleset.columns
    optional = {name: spec.model_copy(update={"required": False}) for name, spec in specs.items()}
    return replace(ruleset, columns=optional, formulas={})
