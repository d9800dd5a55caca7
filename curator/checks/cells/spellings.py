"""Checks that normalize unambiguous cells, blank missing tokens and reject ragged rows."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.checks.base import ColumnsCheck, RowCheck
from curator.checks.cells.cell_parsing import (
    is_same_scale,
    parse_cells_in_column_unit,
    parse_distinct_cells,
)
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.findings import (
    EMPTY,
    NO_FINDINGS,
    REJECT,
    REPAIR,
    RESPELL,
    Findings,
    concat_messages,
)
from curator.core.schema import BoundColumn
from curator.tables.cell_parser import BELOW_DETECTION, parse_number
from curator.tables.units import find_cell_conflict, parse_unit

LIMITS_RULE = "limits"


class RaggedRowCheck(RowCheck):
    """Reject rows with more fields than headers, since any of their cells may be shifted."""

    stage = "read"

    def check_rows(self, dataset: Dataset) -> Findings:
        extra_fields, line_numbers = dataset.table.extra_fields, dataset.table.line_numbers
        column_count = len(dataset.table.columns)
        messages = [
            f"{'The row' if line_numbers is None else f'Line {line_numbers[index]}'} has "
            f"{column_count + len(extra_fields[index])} fields under {column_count} headers:"
            " quote any cell that holds the separator, such as a number with a decimal comma."
            for index in sorted(extra_fields)
        ]
        return dataset.build_findings(
            None,
            sorted(extra_fields),
            REJECT,
            stage=self.stage,
            rule="ragged-row",
            message=messages,
        )


class SpellingCheck(ColumnsCheck):
    """Rewrite formatted numbers and category synonyms in their canonical form."""

    stage = "read"

    def check_column(self, dataset: Dataset, column: BoundColumn) -> Findings:
        if column.is_numeric and (
            column.is_declared or column.decimal_comma or not column.is_identifier
        ):
            return self._normalize_numbers(dataset, column)
        if column.type == "category" and column.is_declared:
            return self._normalize_categories(dataset, column)
        return NO_FINDINGS

    def _normalize_numbers(self, dataset: Dataset, column: BoundColumn) -> Findings:
        other_unit_indices = find_other_unit_indices(dataset, column)
        unparsed_indices = dataset.get_parsed_numbers(column).unparsed_indices
        if not len(unparsed_indices) and not len(other_unit_indices):
            return NO_FINDINGS
        indices = np.union1d(unparsed_indices, other_unit_indices)
        templates, codes, texts, _ = parse_cells_in_column_unit(dataset, column, indices)
        text = dataset.get_text(column, indices).combine_chunks()
        tokens = pa.array(column.spec.missing if column.spec else [], pa.string())
        is_present = ~np.asarray(pc.is_in(pc.utf8_trim_whitespace(text), tokens))
        kept_kinds = ("bound", "range") if column.spec and column.spec.limits == "keep" else ()
        overlaps = column.allowed_range.overlaps
        flags = [
            (item.kind == "number", item.kind in kept_kinds and overlaps(item.low, item.high))
            for item in templates
        ]
        is_number, is_limit = np.array(flags)[codes].T & is_present
        is_certain = np.array([item.is_certain for item in templates])[codes]
        notes = [f" ({item.description})." if item.description else "." for item in templates]
        build = partial(dataset.build_findings, stage=self.stage, rule="spelling")
        findings = NO_FINDINGS
        for outcome, mask in ((RESPELL, is_number & is_certain), (REPAIR, is_number & ~is_certain)):
            if not mask.any():
                continue
            old, new = text.filter(mask), texts.filter(mask)
            message = concat_messages(
                "`", old, "` is read as ", new, pa.array(notes).take(codes[mask])
            )
            findings += build(column, indices[mask], outcome, message=message, old=old, new=new)
        if is_limit.any():
            low, high = f"{column.label}_min", f"{column.label}_max"
            endings = [
                f"{BELOW_DETECTION}: {low} is 0 and {high} unknown."
                if item.description == BELOW_DETECTION
                else f"a {item.kind}, not a number: it is kept in {low} and {high}."
                for item in templates
            ]
            cell_endings = pa.array(endings).take(codes[is_limit])
            messages = concat_messages("`", text.filter(is_limit), "` is ", cell_endings)
            findings += build(column, indices[is_limit], EMPTY, rule=LIMITS_RULE, message=messages)
        if column.unit_column is not None:
            converted = np.intersect1d(indices[is_number | is_limit], other_unit_indices)
            message = f"{column.label} was converted to {column.unit}, so its unit is rewritten."
            findings += build(
                column.unit_column, converted, RESPELL, message=message, new=str(column.unit)
            )
        return findings

    def _normalize_categories(self, dataset: Dataset, column: BoundColumn) -> Findings:
        assert column.spec is not None
        allowed = set(column.spec.values or ())
        synonyms = {text.casefold(): value for text, value in column.spec.synonyms.items()}
        encoded = dataset.encode_text(column)
        categories = [
            text if text in allowed else synonyms.get(text.casefold(), text)
            for text in encoded.values
        ]
        canonical = encoded.broadcast_to_rows(categories, "")
        original = dataset.get_text(column)
        indices = np.flatnonzero(
            (canonical != original.to_numpy().astype(str)) & (encoded.codes >= 0)
        )
        new = pa.array(canonical[indices], pa.string())
        message = concat_messages("`", original.take(indices), "` is a spelling of `", new, "`.")
        return dataset.build_findings(
            column,
            indices,
            RESPELL,
            stage=self.stage,
            rule=str(column.name),
            message=message,
            new=new,
        )


class MissingTokenCheck(ColumnsCheck):
    """Blank the tokens that a rule declares missing, and the standard ones in numeric columns."""

    stage = "value"

    def check_column(self, dataset: Dataset, column: BoundColumn) -> Findings:
        if column.spec is None:
            return NO_FINDINGS
        tokens, indices = set(column.spec.missing), NO_INDICES
        if column.is_numeric:
            values, unparsed_indices = dataset.get_parsed_numbers(column)
            if numbers := column.spec.missing_numbers:
                indices = np.flatnonzero(np.isin(values, numbers))
            if len(unparsed_indices):
                codes, cells = parse_distinct_cells(dataset, column, unparsed_indices)
                is_missing = np.array(
                    [
                        text.strip() in tokens
                        or (column.is_declared and parse_number(text).kind == "missing")
                        for text, _ in cells
                    ]
                )
                indices = np.union1d(indices, unparsed_indices[is_missing[codes]])
        elif tokens:
            encoded = dataset.encode_text(column)
            indices = np.flatnonzero(
                encoded.broadcast_to_rows([text in tokens for text in encoded.values], False)
            )
        if not len(indices):
            return NO_FINDINGS
        old = dataset.get_text(column, indices)
        message = concat_messages("`", old, f"` stands for a missing value in {column.label}.")
        return dataset.build_findings(
            column, indices, EMPTY, stage=self.stage, rule=str(column.name), message=message
        )


def find_other_unit_indices(dataset: Dataset, column: BoundColumn) -> np.ndarray:
    """Return the indices of non-empty cells whose unit cell differs from the column's unit."""
    if column.unit_column is None or column.unit is None:
        return NO_INDICES
    encoded = dataset.encode_text(column.unit_column)
    units = [parse_unit(text, column.unit) for text in encoded.values]
    is_other_unit = [
        not unit
        or bool(find_cell_conflict(unit, column.unit))
        or not is_same_scale(unit, column.unit)
        for unit in units
    ]
    return np.flatnonzero(
        encoded.broadcast_to_rows(is_other_unit, False) & (dataset.encode_text(column).codes >= 0)
    )
