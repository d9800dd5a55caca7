"""Loading of a table, a run or a merge as typed columns with their roles, for modeling."""

import hashlib
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from curator._utils.text import format_list
from curator.api import Result
from curator.audit.fingerprints import hash_rows
from curator.audit.outputs import AUDIT_FILE, build_clean_columns
from curator.audit.run_summary import RunSummary, list_stored_columns
from curator.audit.undo import StoredRun
from curator.checks.cells.spellings import RaggedRowCheck, SpellingCheck
from curator.chemistry.mixtures import Mixture
from curator.config.catalog import find_quantity
from curator.config.rule_file import RuleSet
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, RecordColumns
from curator.errors import InputError
from curator.io.formula_escaping import unescape_formulas
from curator.io.output_directory import read_manifest
from curator.io.overwrite import compute_sha256
from curator.io.read import read_output, read_table
from curator.ruleset.binding import bind_schema
from curator.ruleset.composition_column import choose_composition_header
from curator.tables.cell_parser import MISSING_TOKENS
from curator.tables.editing import convert_text_to_series
from curator.tables.header_names import normalize_name
from curator.tables.table import Column, ReadMetadata, Table
from curator.tables.units import parse_unit

MERGED_FILE = "merged.csv"
MERGE_SUFFIXES = ("status", "count", "spread", "sources")  # of the columns about each property
_MAX_LISTED_LABELS = 4

type Formulas = list | tuple | pd.Series


@dataclass
class Source:
    """A loaded table: parsed values, original cells and column roles."""

    frame: pd.DataFrame  # its index is the input's 1-based row
    table: Table  # the same rows' own cells
    name: str
    directory: Path  # where the paths in its cells start
    id: str | None = None
    target: str | None = None
    group: str | None = None
    formula: str | None = None
    identifiers: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    equations: list[tuple[str, list[str]]] = field(default_factory=list)
    curation: str | None = None  # the hash of the run's clean table
    names: dict[str, str] = field(default_factory=dict)  # the header of each column in the rules
    unparsed_cells: dict[int, str] = field(default_factory=dict)  # why each row is excluded
    bound_columns: list[BoundColumn] = field(default_factory=list)  # with their units and notation
    record_columns: RecordColumns | None = None

    def require_single_quantity(self, header: str) -> None:
        """Raise InputError if column `header` pools several properties or units."""
        records = self.record_columns
        if records is None or records.value.header != header:
            return
        for noun, column, build_key in (
            ("properties", records.property, _build_property_key),
            ("units", records.unit, _build_unit_key),
        ):
            cells = (
                self.table.columns[column.index].get_text().unique().to_pylist() if column else []
            )
            texts = (
                text for text in map(str.strip, cells) if text.casefold() not in MISSING_TOKENS
            )
            if len(labels := {build_key(text): text for text in texts}) > 1:
                raise InputError(
                    f"The target `{header}` pools {len(labels):,} {noun}:"
                    f" {format_list(labels.values(), _MAX_LISTED_LABELS, '`')}.",
                    "`curator merge` gives each property one column in one unit: use its output.",
                    self.name,
                )

    mixture: Mixture | None = None  # if `formula` is derived from one column for each component

    def resolve_header(self, name: str) -> str:
        """Return the header that `name` refers to, as a header or as a column name in the rules."""
        if name.strip() not in map(str.strip, self.table.headers):
            name = self.names.get(name.strip(), name)
        return self.table.headers[self.table.get_column_index(name)]


def _build_property_key(text: str) -> str:
    quantity = find_quantity(text)
    return quantity.key if quantity else normalize_name(text)


def _build_unit_key(text: str) -> object:
    unit = parse_unit(text)
    return (unit.scale, unit.offset, unit.dimensions) if unit else text


def load_source(
    source: str | PathLike[str] | pd.DataFrame | Formulas | Result,
    *,
    sheet: str | None = None,
    header: int | str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    raw: bool = False,
) -> Source:
    """Load a file, a DataFrame, formulas or a run; `raw` selects a run's input table."""
    if isinstance(source, list | tuple | pd.Series):
        source = pd.Series(source, name=getattr(source, "name", None) or "formula").to_frame()
    if is_run(source) and any(option is not None for option in (sheet, header, decimal, encoding)):
        problem = "`sheet=`, `header=`, `decimal=` and a text encoding need a table; this is a run."
        raise InputError(problem, "Set them when the table is curated.")
    if isinstance(source, Result):
        dataset = source.dataset
        table = (
            dataset.table
            if raw
            else Table(build_clean_columns(dataset, ()), dataset.table.metadata)
        )
        directory = source.input_paths[0].parent if source.input_paths else Path()
        row_numbers = dataset.row_numbers if raw else dataset.row_numbers[dataset.kept]
        loaded = _build_source(table, row_numbers, source.run_summary.build_manifest(), directory)
        loaded.curation = hashlib.sha256(
            hash_rows(Dataset.from_table(dataset.schema, table)).tobytes()
        ).hexdigest()
        return loaded
    if (
        isinstance(source, str | PathLike)
        and not raw
        and Path(source, MERGED_FILE).exists()
        and not Path(source, AUDIT_FILE).exists()
    ):
        return _load_merge(Path(source))
    if isinstance(source, str | PathLike) and is_run(source):
        run = StoredRun(Path(source))
        table, row_numbers = (run.rebuild_input(), None) if raw else run.read_clean_table()
        directory = Path(source, run.manifest["input"].get("folder", ".."))
        loaded = _build_source(table, row_numbers, run.manifest, directory)
        clean_digests = [
            digest for name, digest in run.manifest["outputs"].items() if name.startswith("clean")
        ]
        loaded.curation = (
            clean_digests[0]
            if len(clean_digests) == 1
            else compute_sha256(run.directory / AUDIT_FILE)
        )
        return loaded
    directory = Path(source).parent if isinstance(source, str | PathLike) else Path()
    table = read_table(source, sheet=sheet, header=header, decimal=decimal, encoding=encoding)
    return _build_source(table, None, None, directory)


def _load_merge(directory: Path) -> Source:
    """Load a merged table without its statuses, counts, spreads and sources."""
    manifest = read_manifest(directory, "merge", [MERGED_FILE])
    headers = {item["name"]: item["header"] for item in manifest["properties"]}
    excluded = {f"{name}_{suffix}" for name in headers for suffix in MERGE_SUFFIXES}
    columns = [
        Column(column.header, unescape_formulas(column.get_text()))
        for column in read_output(directory / MERGED_FILE).columns
        if column.header not in excluded
    ]
    loaded = _build_source(
        Table(columns, ReadMetadata(directory.resolve().name, "merge")), None, None, directory
    )
    loaded.names, loaded.curation = headers, manifest["outputs"][MERGED_FILE]
    loaded.target = next(iter(headers.values())) if len(headers) == 1 else None
    return loaded


def load_candidates(table: Any, decimal: str | None, encoding: str | None) -> Source:
    """Load a second table with the `decimal` mark and text `encoding` of the first."""
    if is_run(table):
        return load_source(table)
    is_file = isinstance(table, str | PathLike)
    return load_source(table, decimal=decimal, encoding=encoding if is_file else None)


def is_run(source: object) -> bool:
    """Return whether `source` is a curation result or a run directory."""
    return isinstance(source, Result) or (
        isinstance(source, str | PathLike) and Path(source).is_dir()
    )


def _build_source(
    table: Table, row_numbers: np.ndarray | None, manifest: dict[str, Any] | None, directory: Path
) -> Source:
    """Parse `table`, taking column types and roles from a run's `manifest` if there is one."""
    if not len(table):
        raise InputError("The table has no rows.", "", table.metadata.name)
    schema = bind_schema(RuleSet(), table, stored_columns=list_stored_columns(manifest or {}))
    dataset = Dataset.from_table(schema, table)
    apply_findings(
        dataset,
        RaggedRowCheck().check_rows(dataset) + SpellingCheck(schema.columns).check_rows(dataset),
    )
    manifest = manifest or RunSummary(schema, dataset.log[0], "check").build_manifest()
    cells = [
        pd.Series(dataset.get_values(column))
        if column.is_numeric
        else convert_text_to_series(dataset.get_text(column))
        for column in schema.columns
    ]
    frame = pd.concat(cells, axis=1, ignore_index=True).replace([np.inf, -np.inf], np.nan)
    frame.columns, frame.index = (
        table.headers,
        dataset.row_numbers if row_numbers is None else row_numbers,
    )
    ragged_rows = dict.fromkeys(
        frame.index[~dataset.kept].tolist(), "it has more fields than headers"
    )
    if ragged_rows:
        frame, table = frame[dataset.kept], table.take(np.flatnonzero(dataset.kept))
    source = Source(
        frame,
        table,
        table.metadata.name,
        directory,
        **manifest["roles"],
        identifiers=[column.header for column in schema.columns if column.is_identifier],
        aliases=manifest["aliases"],
        equations=list(manifest["equations"].items()),
        names=manifest["names"],
        unparsed_cells=ragged_rows,
        bound_columns=list(schema.columns),
        record_columns=schema.record_columns,
    )
    if declared := manifest.get("composition"):
        return append_composition(source, Mixture(**declared))
    return source


def append_composition(source: Source, mixture: Mixture) -> Source:
    """Return `source` with the formula of `mixture` as its last column and its formula."""
    table = Table(
        [source.table.columns[source.table.get_column_index(name)] for name in mixture.headers],
        source.table.metadata,
    )
    schema = bind_schema(RuleSet(), table)
    dataset = Dataset.from_table(schema, table)
    apply_findings(dataset, SpellingCheck(schema.columns).check_rows(dataset))
    formulas = mixture.format_formulas(dataset.get_amounts(schema.columns))
    header = choose_composition_header(source.table.headers)
    column = Column(header, pa.chunked_array([formulas], pa.string()))
    cells = convert_text_to_series(column.get_text()).set_axis(source.frame.index)
    bound_column = BoundColumn(len(source.table.columns), column, "formula", role="formula")
    return replace(
        source,
        frame=pd.concat([source.frame, cells.rename(header)], axis=1),
        table=replace(source.table, columns=[*source.table.columns, column]),
        formula=header,
        mixture=mixture,
        bound_columns=[*source.bound_columns, bound_column],
    )
