"""The `reference` rule, which compares cells with a trusted table."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema

from curator._utils.text import format_list
from curator.checks.base import RowCheck
from curator.checks.rule import Rule
from curator.config.rule_spec import ScalarText, Tolerance, ToleranceText
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundColumn

if TYPE_CHECKING:
    from curator.alignment.reference_table import ReferenceTable

_ROUNDING_MARGIN = 1 + 1e-9  # absorbs the floating-point error of a unit conversion
_SUGGESTED_DIGITS = 12  # significant digits that are free of that error


def _parse_header_mapping(value: object) -> object:
    """Expand a name or a list of names to a mapping, in which each names its own header."""
    items = value if isinstance(value, list) else [value]
    mapping: dict[object, object] = {}
    for item in items:
        mapping |= item if isinstance(item, dict) else {str(item): item}
    return mapping


HeaderMapping = Annotated[
    dict[str, str],
    BeforeValidator(_parse_header_mapping),
    WithJsonSchema({"type": ["object", "array", "string"]}),
]


class ReferenceRule(Rule, RowCheck):
    """Cells agree with a trusted table, whose value is suggested. Rows align as in `curator merge`,
    and a row that the table lacks is not evaluated."""

    key = "reference"

    reference: ScalarText = Field(description="The trusted table's path, from the rule file.")
    on: HeaderMapping = Field(
        {"formula": "formula"},
        min_length=1,
        description="The columns that identify a row: a list, or each with its header there.",
    )
    compare: HeaderMapping = Field(
        min_length=1, description="The columns to check: a list, or each with its header there."
    )
    tolerance: ToleranceText = Field(
        Tolerance(), description="How far a number may differ beyond rounding, such as `5%`."
    )

    @cached_property
    def table(self) -> ReferenceTable:
        from curator.alignment.reference_table import ReferenceTable

        path = (Path(self.location.file).parent if self.location.line else Path()) / self.reference
        return ReferenceTable.read_file(path, self.location)

    def get_file_digests(self) -> dict[str, str]:
        return {str(self.table.path): self.table.sha256}

    def get_required_columns(self) -> Sequence[str]:
        return list(dict.fromkeys([*self.on, *self.compare]))

    def get_unit_dependent_columns(self) -> Sequence[str]:
        return self.get_required_columns()

    def validate_binding(self, examples: Dataset) -> None:
        for name, header in (self.on | self.compare).items():
            self.table.validate_column(header, examples.schema[name])

    def check_rows(self, dataset: Dataset) -> Findings:
        keys = [(dataset.schema[name], header) for name, header in self.on.items()]
        named_headers = {dataset.schema[name].header for name in self.get_required_columns()}

        @cache
        def match_rows(is_numeric: bool) -> tuple[np.ndarray, np.ndarray]:
            if is_numeric:
                return self.table.match_rows_and_conditions(dataset, keys, named_headers)
            return self.table.match_rows(dataset, keys)

        findings, (is_evaluated, has_failed) = [], np.zeros((2, len(dataset)), bool)
        for name, header in self.compare.items():
            column = dataset.schema[name]
            indices, reference_indices = match_rows(column.is_numeric)
            measure = self._measure_numbers if column.is_numeric else self._measure_texts
            excesses = measure(dataset, column, header, indices, reference_indices)
            # Of several reference rows, the nearest one counts.
            order = np.lexsort((excesses, indices))
            order = order[~np.isnan(excesses[order])]
            nearest = order[np.unique(indices[order], return_index=True)[1]]
            failing = nearest[excesses[nearest] > 0]
            is_evaluated[indices[nearest]] = has_failed[indices[failing]] = True
            findings.append(
                self._report_cells(
                    dataset, column, header, indices[failing], reference_indices[failing]
                )
            )
        return Findings.concat([*findings, self.count_rows(is_evaluated.sum(), has_failed.sum())])

    @np.errstate(all="ignore")
    def _measure_numbers(
        self,
        dataset: Dataset,
        column: BoundColumn,
        header: str,
        indices: np.ndarray,
        reference_indices: np.ndarray,
    ) -> np.ndarray:
        """Return by how much each pair differs beyond the tolerance; NaN if a value is missing."""
        values = dataset.get_unflagged_values(column)[indices]
        expected, uncertainties = (
            array[reference_indices] for array in self.table.get_numbers(header, column)
        )
        # The tolerance is in the unit that the rules declare.
        unit = (column.spec and column.spec.unit) or column.unit
        scale, pair = 1.0, (values, expected)
        if unit and column.unit:
            scale = column.unit.scale / unit.scale
            pair = column.unit.convert(values, unit), column.unit.convert(expected, unit)
        allowances = self.tolerance.compute_allowance(*pair) / scale + uncertainties
        allowances += dataset.get_uncertainties(column, np.arange(len(dataset)))[indices]
        return np.abs(values - expected) - allowances * _ROUNDING_MARGIN

    def _measure_texts(
        self,
        dataset: Dataset,
        column: BoundColumn,
        header: str,
        indices: np.ndarray,
        reference_indices: np.ndarray,
    ) -> np.ndarray:
        """Return 1 for each pair that differs, 0 for an equal one, and NaN if a cell is missing."""
        codes, reference_codes = self.table.encode_keys(dataset, column, header)
        codes, reference_codes = codes[indices], reference_codes[reference_indices]
        return np.where((codes < 0) | (reference_codes < 0), np.nan, codes != reference_codes)

    def _report_cells(
        self,
        dataset: Dataset,
        column: BoundColumn,
        header: str,
        indices: np.ndarray,
        reference_indices: np.ndarray,
    ) -> Findings:
        if column.is_numeric:
            values = self.table.get_numbers(header, column)[0][reference_indices]
            suggestions = [f"{value:.{_SUGGESTED_DIGITS}g}" for value in values.tolist()]
        else:
            texts = self.table.get_column(header).get_text(reference_indices).to_pylist()
            suggestions = list(map(str.strip, texts))
        cells = dataset.get_text(column, indices).to_pylist()
        keys = (dataset.get_text(dataset.schema[name], indices).to_pylist() for name in self.on)
        messages = [
            f"{column.label} is {cell.strip()}, which disagrees with row {index + 1} of"
            f" {self.table.path.name} ({format_list(filter(None, key))}). Suggested {suggestion}."
            for cell, suggestion, index, *key in zip(
                cells, suggestions, reference_indices.tolist(), *keys, strict=True
            )
        ]
        return self.report_failures(
            dataset, column, indices, message=messages, suggestion=suggestions
        )
