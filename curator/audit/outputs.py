"""Construction and writing of a partition's clean rows, rejected rows and audit log."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator._utils.parallel import parallel_map
from curator.checks.relations.kept_limits import read_limits
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, NOTE, RESPELL, Findings
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import InputError, suggest_nearest_choice
from curator.io.formula_escaping import escape_formulas, find_formula_like_cells
from curator.io.write import write_source_lines, write_table
from curator.ruleset.type_inference import has_leading_zeros
from curator.tables.deferred_text import find_source_lines
from curator.tables.editing import convert_text_to_series, splice_text
from curator.tables.numbers import convert_to_decimal_commas, convert_to_decimal_points
from curator.tables.table import CellAnnotation, Column

AUDIT_FILE = "audit.jsonl"
TEXT_COPY = "text"  # stem of the file with the exact text of a typed clean file
_FORMATS = ("csv", "xlsx", "parquet")
_MAX_ANNOTATION_COUNT = 50_000  # cells; bounds the size of an xlsx file
_EXACT_FLOAT_LIMIT = 2**53  # from here on, different integers share one float64


def resolve_output_format(requested: str | None, schema: BoundSchema) -> str:
    """Validate `requested`, which defaults to Parquet for Parquet input and otherwise to CSV."""
    if requested not in (None, *_FORMATS):
        remedy = suggest_nearest_choice(str(requested), _FORMATS)
        raise InputError(f"`{requested}` is not an output format.", remedy)
    return requested or ("parquet" if schema.metadata.format == "parquet" else "csv")


def build_limit_headers(schema: BoundSchema, limit_columns: Sequence[BoundColumn]) -> list[str]:
    """Return the `_min` and `_max` headers added for `limit_columns`."""
    return _make_unique_headers(
        [f"{column.label}_{suffix}" for column in limit_columns for suffix in ("min", "max")],
        [column.header for column in schema.columns],
    )


def _make_unique_headers(headers: Sequence[str], existing: Collection[str]) -> list[str]:
    """Append underscores to each of `headers` until it is not in `existing`."""
    return [
        header if header not in existing else _make_unique_headers([f"{header}_"], existing)[0]
        for header in headers
    ]


def build_clean_columns(
    dataset: Dataset, limit_columns: Sequence[BoundColumn], as_numbers: bool = False
) -> list[Column]:
    """Return the kept rows. With `as_numbers`, all-numeric text columns get a numeric dtype."""
    columns = _build_corrected_columns(dataset, limit_columns, as_numbers)
    return parallel_map(lambda column: column.filter(dataset.kept), columns, len(dataset))


def _build_corrected_columns(
    dataset: Dataset, limit_columns: Sequence[BoundColumn], as_numbers: bool = False
) -> list[Column]:
    """Return all rows with their corrections and decimal points, plus the limit columns."""

    def build_column(column: BoundColumn) -> Column:
        if as_numbers and _is_convertible_to_numbers(dataset, column):
            numbers = _build_number_series(dataset, column)
            if numbers is not None:
                return Column(column.header, numbers)
        corrected = dataset.get_column(column)
        if column.decimal_comma:
            return Column(column.header, convert_to_decimal_points(corrected.get_text()))
        return corrected

    arrays = (_build_limit_arrays(dataset, column) for column in limit_columns)
    bounds = map(pd.Series, chain.from_iterable(arrays))
    added = map(Column, build_limit_headers(dataset.schema, limit_columns), bounds, strict=False)
    return [*parallel_map(build_column, dataset.schema.columns, len(dataset)), *added]


def _is_convertible_to_numbers(dataset: Dataset, column: BoundColumn) -> bool:
    """Test that every kept cell is a number and that conversion loses no leading zeros."""
    if not column.is_numeric or column.has_numeric_dtype:
        return False
    if dataset.kept[dataset.get_parsed_numbers(column).unparsed_indices].any():
        return False
    return column.is_declared or not (
        column.examples.is_typed
        or has_leading_zeros(column)
        or pc.any(pc.match_substring_regex(dataset.get_text(column), r"^\s*0\d+\s*$")).as_py()
    )


def _build_number_series(dataset: Dataset, column: BoundColumn) -> pd.Series | None:
    """Return the column as numbers, or None if no dtype holds its integers exactly."""
    values = pd.Series(np.where(dataset.kept, dataset.get_values(column), 0))
    large_indices = np.flatnonzero(values.abs() >= _EXACT_FLOAT_LIMIT)
    if len(large_indices) and (column.type == "int" or not column.is_declared):
        texts = pc.utf8_trim_whitespace(dataset.get_text(column, large_indices))
        is_integer = pc.match_substring_regex(texts, r"^[+-]?\d+$").to_numpy()
        if is_integer.any():
            return _convert_to_int64(values, large_indices, texts) if is_integer.all() else None
    if column.type != "int" and not column.is_identifier:
        has_decimals = pc.match_substring_regex(column.examples.get_text(), "[.,eE]")
        if column.is_declared or pc.any(has_decimals).as_py():
            return values
    is_exact = (values % 1 == 0) & (values.abs() < _EXACT_FLOAT_LIMIT) | values.isna()
    return values.astype("Int64" if values.hasnans else "int64") if is_exact.all() else values


def _convert_to_int64(
    values: pd.Series, large_indices: np.ndarray, large_texts: pa.ChunkedArray
) -> pd.Series | None:
    """Convert `values` to int64, parsing those at `large_indices` from their text.

    Return None if any value is fractional or out of range.
    """
    values = values.copy()
    values.iloc[large_indices] = 0
    try:
        integers = values.astype("Int64")
        integers.iloc[large_indices] = pc.utf8_ltrim(large_texts, "+").cast(pa.int64()).to_numpy()
    except TypeError, pa.ArrowInvalid:
        return None
    return integers if integers.hasnans else integers.astype("int64")


def _build_limit_arrays(dataset: Dataset, column: BoundColumn) -> np.ndarray:
    """Return the lower and upper bounds of cells such as `<5`, with NaN elsewhere."""
    bounds = np.full((2, len(dataset)), np.nan)
    indices, cell_bounds = read_limits(dataset, column)
    bounds[:, indices] = cell_bounds
    return bounds


def build_rejected_columns(
    dataset: Dataset, findings: Findings, has_extra_fields: bool
) -> list[Column]:
    """Return the unchanged rejected rows with `_row`, `_reasons` and optionally `_surplus`."""
    indices = np.flatnonzero(~dataset.kept)
    table = dataset.table.take(indices)
    errors = findings.lines.select(["row", "rule", "message"])
    errors = errors.filter(pc.equal(findings.lines["action"], "rejected")).sort_by("row")
    colon, bar = (pa.scalar(separator, pa.large_string()) for separator in (": ", " | "))
    reasons = pc.binary_join_element_wise(errors["rule"].cast(colon.type), errors["message"], colon)
    starts = np.searchsorted(errors["row"].to_numpy(), dataset.row_numbers[indices])
    by_row = pa.LargeListArray.from_arrays(np.append(starts, len(errors)), reasons.combine_chunks())
    joined = pc.binary_join(by_row, bar)
    added = [pd.Series(dataset.row_numbers[indices]), pd.Series(joined, dtype="str")]
    if has_extra_fields:
        extra_fields = (table.extra_fields.get(index, []) for index in range(len(table)))
        texts = [json.dumps(fields, ensure_ascii=False) for fields in extra_fields]
        added.append(pd.Series(texts, dtype="str"))
    headers = _make_unique_headers(["_row", "_reasons", "_surplus"], table.headers)
    return [*table.columns, *map(Column, headers, added, strict=False)]


def columns_to_frame(
    columns: Sequence[Column], index: pd.Index, labels: Sequence[object] = ()
) -> pd.DataFrame:
    """Build a DataFrame whose first columns are named by `labels` and the others by header."""
    cells = (column.cells for column in columns)
    series = (
        values if isinstance(values, pd.Series) else convert_text_to_series(values)
        for values in cells
    )
    frame = pd.concat([values.set_axis(index) for values in series], axis=1, ignore_index=True)
    frame.columns = [*labels, *(column.header for column in columns[len(labels) :])]
    return frame


def write_partition(
    dataset: Dataset,
    directory: Path,
    format: str,
    limit_columns: Sequence[BoundColumn],
    has_extra_fields: bool,
    name_template: str = "{}",
    digests: dict[str, str] | None = None,
) -> Findings:
    """Write a partition's clean and rejected files; return its findings, including escapes.

    `name_template` formats "clean", "rejected" or "text" into a path without a suffix.
    `digests` receives, by file name, the SHA-256 digests that are computed while writing.
    """
    findings = Findings.concat([*dataset.log, *_log_decimal_points(dataset)])
    is_typed = dataset.table.columns[0].is_typed

    def prepare_path(stem: str, suffix: str) -> Path:
        path = directory / f"{name_template.format(stem)}.{suffix}"
        path.parent.mkdir(exist_ok=True)
        return path

    rejected = build_rejected_columns(dataset, findings, has_extra_fields)
    escapes = Findings.concat(
        _log_formula_escapes(dataset, column, rejected[column.index], format == "csv")
        for column in dataset.schema.columns
    )
    clean_path = prepare_path("clean", format)
    if format != "csv":
        as_numbers = format == "parquet" and not is_typed
        annotations = _build_cell_annotations(dataset, findings) if format == "xlsx" else None
        clean = _build_corrected_columns(dataset, limit_columns, as_numbers)
        write_table(clean, clean_path, annotations, dataset.kept)
        del clean  # before the text copy is built
    elif (
        digest := _write_clean_csv(dataset, limit_columns, escapes, clean_path)
    ) and digests is not None:
        digests[clean_path.name] = digest
    if format == "parquet" and is_typed:
        write_table(rejected, prepare_path("rejected", format))
    elif format == "parquet":
        corrected = enumerate(_build_corrected_columns(dataset, ()))
        text = [Column(str(index), column.get_text()) for index, column in corrected]
        write_table(text, prepare_path(TEXT_COPY, format), row_mask=dataset.kept)
    texts = (escape_formulas(column.get_text()) for column in rejected)
    escaped = list(map(Column, _escape_headers(rejected), texts, strict=True))
    write_table(escaped, prepare_path("rejected", "csv"))
    return findings + escapes


def _write_clean_csv(
    dataset: Dataset, limit_columns: Sequence[BoundColumn], escapes: Findings, path: Path
) -> str | None:
    """Write the kept rows, copying the input's lines if possible. Return any digest of the file."""

    def build_columns(rows: Dataset) -> list[Column]:
        return _escape_clean_columns(rows, _build_corrected_columns(rows, limit_columns), escapes)

    columns = dataset.schema.columns
    source = find_source_lines(dataset.table.columns)
    is_rewritten = bool(limit_columns) or any(column.decimal_comma for column in columns)
    if source and source.field_count == len(columns) and not is_rewritten:
        changed_rows = [escapes.lines["row"], *(texts.index for texts in dataset.changes.values())]
        indices = np.unique(np.concatenate(list(map(dataset.get_row_indices, changed_rows))))
        changed_columns = build_columns(dataset.take(indices))
        return write_source_lines(source, path, dataset.kept, indices, changed_columns)
    write_table(build_columns(dataset), path, row_mask=dataset.kept)
    return None


def _log_decimal_points(dataset: Dataset) -> Iterator[Findings]:
    """Log each cell with a point in a decimal-comma column, so that `undo` keeps the point."""
    message = "It has a point among decimal commas, and is kept as written."
    fields = {"rule": "spelling", "message": message}
    for column in (column for column in dataset.schema.columns if column.decimal_comma):
        if len(indices := dataset.get_parsed_numbers(column).unparsed_indices):
            text = dataset.get_text(column, indices)
            has_point = pc.not_equal(convert_to_decimal_commas(text), text).to_numpy()
            unlogged = np.setdiff1d(indices[has_point], dataset.get_flagged_indices(column))
            yield dataset.build_findings(column, unlogged, NOTE, stage="read", **fields)


def _log_formula_escapes(
    dataset: Dataset, column: BoundColumn, rejected: Column, includes_clean: bool
) -> Findings:
    """Return a finding for each cell that gets a leading apostrophe in a CSV file.

    `rejected` holds the column's rejected cells; `includes_clean` adds the kept ones.
    """

    def build_findings(indices: np.ndarray, old: pa.ChunkedArray) -> Findings:
        if not len(indices):
            return NO_FINDINGS
        message = "A spreadsheet would run this text, so in CSV it has an apostrophe before it."
        fields = {"rule": "apostrophe", "message": message, "old": old, "new": escape_formulas(old)}
        return dataset.build_findings(column, indices, RESPELL, stage="read", **fields)

    findings = NO_FINDINGS
    if len(indices := find_formula_like_cells(rejected.get_text())):
        old = rejected.get_text(indices)
        findings = build_findings(np.flatnonzero(~dataset.kept)[indices], old)
    if includes_clean:
        candidates = (
            dataset.get_parsed_numbers(column).unparsed_indices
            if column.is_numeric
            else find_formula_like_cells(dataset.get_text(column))
        )
        text = dataset.get_text(column, candidates)
        unescaped = find_formula_like_cells(text)
        is_escaped = pc.starts_with(text.take(unescaped), "'").to_numpy()
        unescaped = unescaped[dataset.kept[candidates[unescaped]] & ~is_escaped]
        findings += build_findings(candidates[unescaped], text.take(unescaped))
    return findings


def _escape_headers(columns: Sequence[Column]) -> list[str]:
    headers = pa.chunked_array([[column.header for column in columns]], pa.string())
    return escape_formulas(headers).to_pylist()


def _escape_clean_columns(dataset: Dataset, clean: list[Column], escapes: Findings) -> list[Column]:
    """Escape the headers of `clean`, and apply `escapes` to its kept rows."""
    columns = [
        Column(column.header if column.header.startswith("'") else header, column.cells)
        for header, column in zip(_escape_headers(clean), clean, strict=True)
    ]
    lines = escapes.lines.filter(dataset.kept[dataset.get_row_indices(escapes.lines["row"])])
    for number in lines["column_number"].unique().to_pylist():
        changes = lines.filter(pc.equal(lines["column_number"], number))
        column, indices = columns[number - 1], dataset.get_row_indices(changes["row"])
        text = splice_text(column.get_text(), indices, changes["new"])
        columns[number - 1] = Column(column.header, text)
    return columns


def _build_cell_annotations(
    dataset: Dataset, findings: Findings
) -> dict[tuple[int, int], CellAnnotation]:
    """Annotate changed and flagged cells by (clean row index, column index), warnings first.

    A finding on a whole row annotates its related columns, or else the first column.
    """
    is_notable = (pc.field("severity") == "warning") | pc.field("new").is_valid()
    lines = findings.lines.filter(pc.field("row").is_valid() & is_notable)
    lines = lines.filter(dataset.kept[dataset.get_row_indices(lines["row"])])
    lines = lines.sort_by([("severity", "descending"), ("row", "ascending")])
    clean_indices = np.cumsum(dataset.kept) - 1
    annotations: dict[tuple[int, int], CellAnnotation] = {}
    numbers_by_header = {column.header: column.index + 1 for column in dataset.schema.columns}
    for line in Findings(lines[:_MAX_ANNOTATION_COUNT]).iter_records():
        is_changed = line["new"] is not None
        comment = line["message"] + (f" It was `{line['old']}`." if is_changed else "")
        related_headers = (line["related"] or {}).get("columns", ())
        related_numbers = [numbers_by_header[header] for header in related_headers]
        for number in [line["column_number"]] if line["column_number"] else related_numbers or [1]:
            cell = int(clean_indices[dataset.get_row_indices(line["row"])]), number - 1
            previous = annotations.get(cell)
            kind = (previous.kind if previous else "changed") if is_changed else "flagged"
            prefix = f"{previous.comment}\n" if previous else ""
            annotations[cell] = CellAnnotation(kind, prefix + comment)
    return annotations


def write_audit(findings: Findings, path: Path, input_file: str | None = None) -> None:
    """Write `findings` to `path` as JSON Lines, sorted by row, each with any `input_file`."""
    lines = findings.sort_by_row().iter_json_lines(
        {} if input_file is None else {"file": input_file}
    )
    with path.open("wb") as file:
        file.writelines(lines)
