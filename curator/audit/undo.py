"""Reconstruction of a run's input table from its output files and audit log."""

import csv
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.json

from curator.audit.outputs import AUDIT_FILE, TEXT_COPY
from curator.core.findings import SCHEMA
from curator.io.formula_escaping import unescape_formulas
from curator.io.output_directory import read_manifest, verify_files, write_output_file
from curator.io.read import read_output
from curator.io.write import write_table
from curator.tables.concatenation import concat_columns, concat_tables
from curator.tables.editing import replace_cells
from curator.tables.numbers import convert_to_decimal_commas
from curator.tables.table import Column, ReadMetadata, Table

type _Rows = tuple[np.ndarray, list[Column]]  # input row numbers, and their columns

_LOG_SCHEMA = pa.schema(SCHEMA.field(name) for name in ("row", "column_number", "rule", "old"))
_LOG_BLOCK_BYTES = 1 << 24  # a JSON block must hold the longest line


@dataclass
class StoredRun:
    """A run's output directory. Each file is verified against the manifest before use."""

    directory: Path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return read_manifest(self.directory, "run")

    @property
    def headers(self) -> list[str]:
        return self.manifest["input"]["headers"]

    @cached_property
    def _log(self) -> pa.Table:
        """The audit log's findings that have a row, a column and an `old` value."""
        return self.read_findings(_LOG_SCHEMA).drop_null().combine_chunks()

    def read_findings(self, schema: pa.Schema = SCHEMA) -> pa.Table:
        """Return the fields of the audit log that `schema` names."""
        verify_files(self.directory, self.manifest, [AUDIT_FILE])
        if not (path := self.directory / AUDIT_FILE).stat().st_size:
            return schema.empty_table()
        read_options = pyarrow.json.ReadOptions(block_size=_LOG_BLOCK_BYTES)
        parse_options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
        return pyarrow.json.read_json(path, read_options, parse_options)

    def _read_output_file(
        self, name_template: str, stems: Sequence[str]
    ) -> tuple[list[Column], str]:
        """Return the columns and name of the first existing output file among `stems`."""
        outputs = self.manifest["outputs"]
        files = [
            file
            for stem in stems
            for suffix in ("parquet", "csv", "xlsx")
            if (file := f"{name_template.format(stem)}.{suffix}") in outputs
        ]
        verify_files(self.directory, self.manifest, files)
        return list(read_output(self.directory / files[0]).columns), files[0]

    def _iter_partitions(self) -> Iterator[tuple[_Rows, _Rows]]:
        """Yield each partition's kept row numbers and columns, then its rejected ones."""
        first_row = 1
        for name_template, row_count in self.manifest["pieces"].items():
            rejected, file = self._read_output_file(name_template, ["rejected"])
            if file.endswith(".csv"):
                texts = ((column.header, column.get_text()) for column in rejected)
                rejected = [Column(header, unescape_formulas(text)) for header, text in texts]
            rejected_rows = rejected[len(self.headers)].get_text().cast(pa.int64()).to_numpy()
            clean, _ = self._read_output_file(name_template, [TEXT_COPY, "clean"])
            kept_rows = np.setdiff1d(np.arange(first_row, first_row + row_count), rejected_rows)
            yield (kept_rows, clean), (rejected_rows, rejected)
            first_row += row_count

    def _restore_columns(
        self,
        rows: np.ndarray,
        clean: list[Column],
        log: pa.Table,
        comma_columns: Sequence[int] = (),
    ) -> Iterator[Column]:
        """Yield the `clean` columns with each cell reset to its first `old` value in `log`."""
        bounds = [rows[0], rows[-1] + 1] if len(rows) else [0, 0]
        start, end = np.searchsorted(log["row"].to_numpy(), bounds)
        log = log[start:end].filter(np.isin(log["row"][start:end].to_numpy(), rows))
        numbers = log["column_number"].to_numpy()
        for number, (header, column) in enumerate(zip(self.headers, clean, strict=False), 1):
            column_log = log.filter(numbers == number)
            changed_rows, first_indices = np.unique(column_log["row"].to_numpy(), return_index=True)
            cells = (
                convert_to_decimal_commas(column.get_text())
                if number in comma_columns
                else column.cells
            )
            yield replace_cells(
                replace(column, header=header, cells=cells),
                np.searchsorted(rows, changed_rows),
                column_log["old"].take(first_indices),
            )

    def read_clean_table(self) -> tuple[Table, np.ndarray]:
        """Return the clean table without formula escapes, and its input row numbers."""
        escapes = self._log.filter(pa.compute.equal(self._log["rule"], "apostrophe"))
        row_numbers, partitions = [], []
        for (kept_rows, clean), _ in self._iter_partitions():
            row_numbers.append(kept_rows)
            partitions.append(list(self._restore_columns(kept_rows, clean, escapes)))
        columns = [concat_columns(parts) for parts in zip(*partitions, strict=True)]
        metadata = ReadMetadata(self.directory.resolve().name, "run")
        return Table(columns, metadata), np.concatenate(row_numbers)

    def _iter_input_partitions(self) -> Iterator[Table]:
        """Yield each partition of the input table, with kept and rejected rows in input order."""
        comma_columns = self.manifest["changes"]["decimal_commas"]
        details = self.manifest["reading"]
        metadata = ReadMetadata(self.directory.resolve().name, "run", details=details)
        surplus_index = len(self.headers) + 2  # after the input columns, `_row` and `_reasons`
        for (rows, clean), (rejected_rows, rejected) in self._iter_partitions():
            order = np.argsort(np.concatenate([rows, rejected_rows]), kind="stable")
            kept = self._restore_columns(rows, clean, self._log, comma_columns)
            pairs = zip(kept, rejected, strict=False)
            columns = [_concat_rows(*pair).take(order) for pair in pairs]
            extra_fields = {}
            if len(rejected) > surplus_index:
                indices = np.argsort(order)[len(rows) :].tolist()
                surplus = map(json.loads, rejected[surplus_index].get_text().to_pylist())
                extra_fields = dict(pair for pair in zip(indices, surplus, strict=False) if pair[1])
            yield Table(columns, metadata, extra_fields=extra_fields)

    def rebuild_input(self) -> Table:
        """Return the whole input table."""
        return concat_tables(list(self._iter_input_partitions()))

    def write_input(self, output: Path, force: bool = False) -> None:
        """Write the input table to `output`, in the format given by its suffix."""
        write_output_file(output, "undo", self._write_input, [self.directory], force)

    def _write_input(self, path: Path) -> None:
        """Write to `path`; CSV is written by partition, so it may be larger than memory."""
        if path.suffix.lower() != ".csv":
            table = self.rebuild_input()
            table = table if path.suffix == ".parquet" else _restore_unit_row(table)
            write_table(_append_extra_fields(table), path)
            return
        partitions, part_path = self._iter_input_partitions(), path.with_name(f"part-{path.name}")
        _write_ragged_csv(_restore_unit_row(next(partitions)), path)
        for table in partitions:
            columns = [replace(column, header="-") for column in table.columns]
            _write_ragged_csv(replace(table, columns=columns), part_path)
            with part_path.open("rb") as part_file, path.open("ab") as output_file:
                part_file.readline()
                shutil.copyfileobj(part_file, output_file)


def _concat_rows(kept: Column, rejected: Column) -> Column:
    """Concatenate both parts of a column, restoring a dtype that corrections had widened."""
    if isinstance(kept.cells, pd.Series) and isinstance(rejected.cells, pd.Series):
        with suppress(ValueError, TypeError, pa.ArrowException):
            kept = replace(kept, cells=kept.cells.astype(rejected.cells.dtype))
    return concat_columns([kept, rejected])


def _restore_unit_row(table: Table) -> Table:
    """Move the units from the headers back into a row, if the input had a unit row."""
    details = table.metadata.details
    if "units" not in details:
        return table
    units = zip(details["headers"], details["units"], strict=True)
    unit_row = (Column(header, pa.chunked_array([[unit]])) for header, unit in units)
    columns = [concat_columns(pair) for pair in zip(unit_row, table.columns, strict=True)]
    extra_fields = {index + 1: fields for index, fields in table.extra_fields.items()}
    return Table(columns, extra_fields=extra_fields)


def _write_ragged_csv(table: Table, path: Path) -> None:
    """Write `table` as CSV in which only the ragged rows have extra fields."""
    if not table.extra_fields:
        write_table(table.columns, path)
        return
    regular_path = path.with_name(f"regular-{path.name}")
    write_table(table.columns, regular_path)
    with regular_path.open(encoding="utf-8", newline="") as regular:
        rows = enumerate(csv.reader(regular), -1)
        with path.open("w", encoding="utf-8", newline="") as ragged:
            csv.writer(ragged, lineterminator="\n").writerows(
                [*row, *table.extra_fields.get(index, ())] for index, row in rows
            )
    regular_path.unlink()


def _append_extra_fields(table: Table) -> list[Column]:
    """Return the table's columns, followed by the extra fields of its ragged rows."""
    width = max(map(len, table.extra_fields.values()), default=0)
    extras = np.full((width, len(table)), "", object)
    for index, fields in table.extra_fields.items():
        extras[: len(fields), index] = fields
    columns = [Column("", pa.chunked_array([cells], pa.string())) for cells in extras]
    return [*table.columns, *columns]
