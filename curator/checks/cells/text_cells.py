"""Text in a numeric column whose type no rule declares."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from curator.checks.base import FittedCheck, RowCheck
from curator.checks.cells.cell_parsing import parse_distinct_cells
from curator.checks.cells.values import describe_non_number, get_suggestions
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings
from curator.core.schema import BoundColumn
from curator.tables.cell_parser import ParsedNumber

RULE = "not-a-number"
_MIN_CONVENTION_COUNT = 3  # cells of one shape, from which the shape is the column's convention
_MAX_EXAMPLE_LENGTH = 30  # characters
_NUMBER = r"[-+−]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
# `12.26 Y`, `[259]`, `3.4*`: one intact number. `1O5`, `15O` and `1.2.3` are damaged ones.
_ANNOTATED_NUMBER = re.compile(
    rf"(?P<prefix>[^\w.,+−-]+)?{_NUMBER}(?P<suffix>(?![OoIl]\b)[^\d.,][^\d]*|\s\D.*)?"
)
_BRACKETED_NUMBER = "[0]"  # the mass number of an element with no stable isotope


def _get_shape(text: str, number: ParsedNumber) -> str | None:
    """Return a key that equal words share, and numbers with the same kind of annotation."""
    if number.kind not in ("text", "ambiguous"):
        return None
    if match := _ANNOTATED_NUMBER.fullmatch(text := text.strip()):
        prefix, suffix = ((match[part] or "").strip() for part in ("prefix", "suffix"))
        if prefix or suffix:
            return prefix + "0" + ("a" if suffix[:1].isalpha() else suffix[:1])
    return text.casefold() if number.kind == "text" else None


@dataclass
class TextCellCheck(FittedCheck):
    """Warns of text among numbers. Text of a shape that recurs gets one note for the column."""

    stage = "value"
    columns: Sequence[BoundColumn]

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        conventions, notes = {}, []
        for column in self.columns:
            if column.is_numeric and not (column.is_declared or column.is_identifier):
                conventions[column.index], note = _find_conventions(sample, column)
                notes.append(note)
        return _FittedTextCellCheck(conventions) if conventions else None, Findings.concat(notes)


def _find_conventions(sample: Dataset, column: BoundColumn) -> tuple[set[str], Findings]:
    """Return the shapes of text that recur in `column`, and a note about them."""
    indices = sample.get_parsed_numbers(column).unparsed_indices
    if not len(indices):
        return set(), NO_FINDINGS
    codes, cells = parse_distinct_cells(sample, column, indices)
    counts, examples = Counter[str](), dict[str, str]()
    for (text, number), count in zip(cells, np.bincount(codes).tolist(), strict=True):
        if shape := _get_shape(text, number):
            counts[shape] += count
            examples.setdefault(shape, text.strip()[:_MAX_EXAMPLE_LENGTH])
    shapes = [
        shape
        for shape, count in counts.most_common()
        if count >= _MIN_CONVENTION_COUNT or shape == _BRACKETED_NUMBER
    ]
    if not shapes:
        return set(), NO_FINDINGS
    listed = ", ".join(f"`{examples[shape]}`" for shape in shapes[:_MIN_CONVENTION_COUNT])
    message = (
        f"{column.label} has text such as {listed} in"
        f" {sum(counts[shape] for shape in shapes):,} of {len(sample):,} rows, which is not checked"
        " as a number. List it under `missing` if it stands for no value."
    )
    note = sample.build_findings(column, None, NOTE, stage="value", rule=RULE, message=message)
    return set(shapes), note


@dataclass
class _FittedTextCellCheck(RowCheck):
    stage = "value"
    conventions: Mapping[int, Collection[str]]  # shapes by column index

    def check_rows(self, dataset: Dataset) -> Findings:
        return Findings.concat(
            findings
            for index, shapes in self.conventions.items()
            for findings in _report_cells(dataset, dataset.schema.columns[index], shapes)
        )


def _report_cells(
    dataset: Dataset, column: BoundColumn, shapes: Collection[str]
) -> Iterator[Findings]:
    indices = dataset.get_parsed_numbers(column).unparsed_indices
    if not len(indices):
        return
    codes, cells = parse_distinct_cells(dataset, column, indices)
    messages = pa.array([describe_non_number(column, *cell) for cell in cells])
    kinds = np.array(
        [
            "convention" if _get_shape(text, number) in shapes else number.kind
            for text, number in cells
        ]
    )[codes]
    for outcome, reported in ((FLAG, ("text", "ambiguous")), (NOTE, ("bound", "range", "list"))):
        mask = np.isin(kinds, reported)
        yield dataset.build_findings(
            column,
            indices[mask],
            outcome,
            stage="value",
            rule=RULE,
            message=messages.take(codes[mask]),
            suggestion=get_suggestions(cells, codes[mask]),
        )
