"""The adapter that runs the cell finder as a check and words its findings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curator._utils.parallel import get_thread_count
from curator._utils.processes import process_map
from curator.checks.base import FittedCheck, RowCheck
from curator.checks.localization.series_order import SeriesOrder
from curator.chemistry import build_composition_matrix
from curator.chemistry.elements import SYMBOLS
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings, Outcome
from curator.core.schema import BoundColumn
from curator.detection.features.rows import RowBatch, TextColumn
from curator.detection.model import CellFinder, CellScore, fit_cell_finder
from curator.tables.cell_parser import format_like

RULE = "cell-finder"
WARNING_PROBABILITY = 0.5  # the cell is more likely wrong than right
NOTE_PROBABILITY = 0.2  # before calibration; cells below this are not reported
SCORED_ROLES = ("quantity", "coefficient")  # an uncertainty follows from the method, not the row
MAX_FORMULA_COLUMN_COUNT = 3  # each adds about a hundred features
MAX_TEXT_COLUMN_COUNT = 16  # bounds the search for groupings
CHUNK_CELL_COUNT = 2_000_000  # feature cells scored at a time, to bound memory
SECONDS_PER_FEATURE = 1e-6  # per feature cell; an estimate, which decides on worker processes
MAX_SCORE = 0.999  # a statistical finding is never certain
SUGGESTION_TOLERANCE = 1e-3  # relative; a closer prediction is not quoted separately
MAX_DISTINCT_FRACTION = 0.9  # of cells; a text column with more groups no rows


class CellFinderCheck(FittedCheck):
    """Fits the cell finder, which flags probably wrong cells without any rule."""

    stage = "sample"

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        numeric_columns = [
            column for column in sample.schema.measured_columns if column.role in SCORED_ROLES
        ]
        if not numeric_columns:
            return None, NO_FINDINGS
        texts = _select_text_columns(sample)
        encoded_texts = [_encode_text_column(sample, column) for column in texts]
        batch = _build_row_batch(sample, numeric_columns, encoded_texts, np.arange(len(sample)))
        numeric_names, text_names = (
            [column.label for column in columns] for columns in (numeric_columns, texts)
        )
        finder = fit_cell_finder(batch, numeric_names, text_names, seed=sample.schema.seed)
        if finder is None:
            return None, NO_FINDINGS
        coefficients = [
            index for index, column in enumerate(numeric_columns) if column.role == "coefficient"
        ]
        finder = replace(finder, coefficient_columns=coefficients)
        order = SeriesOrder.from_sample(sample)
        return _CellScoreCheck(finder, numeric_columns, texts, order), NO_FINDINGS


@dataclass(frozen=True)
class _CellScoreCheck(RowCheck):
    stage = "sample"

    finder: CellFinder
    numeric_columns: Sequence[BoundColumn]
    text_columns: Sequence[BoundColumn]
    series_order: SeriesOrder

    def check_rows(self, dataset: Dataset) -> Findings:
        texts = [_encode_text_column(dataset, column) for column in self.text_columns]
        kept = np.flatnonzero(dataset.kept)
        feature_count = len(kept) * len(self.finder.builder.names)
        chunk_count = math.ceil(feature_count / CHUNK_CELL_COUNT)
        if chunk_count > 1:
            chunk_count += -chunk_count % get_thread_count()  # an equal load for each process
        chunks = np.array_split(kept, chunk_count) if chunk_count else []

        def score_chunk(chunk: np.ndarray) -> list[CellScore]:
            batch = _build_row_batch(dataset, self.numeric_columns, texts, chunk)
            scores = self.finder.score_cells(batch, NOTE_PROBABILITY)
            return [score._replace(row=chunk[score.row]) for score in scores]

        scores_by_key = defaultdict(list)
        for scores in process_map(score_chunk, chunks, feature_count * SECONDS_PER_FEATURE):
            for score in scores:
                column = self.numeric_columns[score.column]
                adjusted = _apply_catalog(score, dataset.get_values(column)[score.row], column)
                adjusted = self._validate_suggestion(adjusted, int(dataset.row_numbers[score.row]))
                outcome = FLAG if adjusted.probability >= WARNING_PROBABILITY else NOTE
                scores_by_key[score.column, outcome].append(adjusted)
        return Findings.concat(
            self._build_findings(dataset, *key, scores_by_key[key]) for key in sorted(scores_by_key)
        )

    def _validate_suggestion(self, score: CellScore, row_number: int) -> CellScore:
        """Demote a suggestion that breaks its series, and drop one that its column forbids."""
        column = self.numeric_columns[score.column]
        if score.suggestion is None:
            return score
        if self.series_order.is_broken_by(row_number, column, score.suggestion):
            score = score._replace(probability=min(score.probability, NOTE_PROBABILITY))
        if len(column.find_invalid_indices(np.array([score.suggestion]))):
            score = score._replace(suggestion=None, entry_error="a wrong value")
        return score

    def _build_findings(
        self, dataset: Dataset, column_index: int, outcome: Outcome, scores: list[CellScore]
    ) -> Findings:
        column = self.numeric_columns[column_index]
        indices = np.array([score.row for score in scores])
        cells = [cell.strip() for cell in dataset.get_text(column, indices).to_pylist()]
        suggestions = [
            None if score.suggestion is None else _format_suggestion(score.suggestion, cell)
            for score, cell in zip(scores, cells, strict=True)
        ]
        return dataset.build_findings(
            column,
            indices,
            outcome,
            stage="sample",
            rule=RULE,
            message=[
                _format_message(column, *arguments)
                for arguments in zip(scores, cells, suggestions, strict=True)
            ],
            suggestion=suggestions,
            score=[min(round(score.probability, 3), MAX_SCORE) for score in scores],
            related=[
                {
                    "rows": [index + 1 for index in score.evidence_rows],
                    "columns": [self.numeric_columns[index].header for index in score.inputs],
                }
                for score in scores
            ],
        )


def _apply_catalog(score: CellScore, value: float, column: BoundColumn) -> CellScore:
    """Raise the probability of an impossible `value`, and cap that of a known exception."""
    if (quantity := column.quantity) is None:
        return score
    unit = column.unit if column.is_unit_known else None
    limits = quantity.convert_limits(unit)
    is_possible, is_expectation_possible = limits.contains(np.array([value, score.expected]))
    if is_expectation_possible and not is_possible:
        return score._replace(probability=MAX_SCORE)
    if quantity.is_known_exception(value, unit) and not score.has_equation:
        return score._replace(probability=min(score.probability, NOTE_PROBABILITY))
    return score


def _format_message(
    column: BoundColumn, score: CellScore, cell: str, suggestion: str | None
) -> str:
    if score.suggestion is None:
        return (
            f"{column.label} is {cell}: {score.entry_error}? Empty it, or take the value from the "
            "source."
        )
    is_close = np.isclose(score.expected, score.suggestion, SUGGESTION_TOLERANCE, 0)
    expected = suggestion if is_close else f"{float(f'{score.expected:.4g}'):.10g}"
    if score.probability < WARNING_PROBABILITY:
        return (
            f"{column.label} is {cell}, which is unusual but more likely right than wrong: "
            f"{expected} is expected from {score.source}."
        )
    diagnosis = f": {score.entry_error}?" if score.entry_error else ", which is probably wrong."
    reason = f"{'as' if is_close else f'since {expected} is'} expected from {score.source}"
    return f"{column.label} is {cell}{diagnosis} Suggested {suggestion}, {reason}."


def _format_suggestion(value: float, cell: str) -> str:
    """Format `value` with the digits of `cell`, unless `value` needs more."""
    formatted = format_like(value, cell)
    has_decimals = not cell.lstrip("+-").isdigit() and cell.strip("+-0.")
    is_exact = (
        has_decimals
        and np.isclose(float(formatted), value, 1e-9, 0)
        and not formatted.endswith("00000")
    )
    return formatted if is_exact else f"{value:.12g}"


def _select_text_columns(sample: Dataset) -> list[BoundColumn]:
    """Return the formula columns and the text columns that group rows, such as a source."""
    schema = sample.schema
    formulas, shared = schema.formula_columns[:MAX_FORMULA_COLUMN_COUNT], []
    for column in schema.columns:
        if column not in formulas and (column.is_identifier or not column.is_numeric):
            codes, texts = sample.encode_text(column)
            if 1 < len(texts) <= MAX_DISTINCT_FRACTION * (codes >= 0).sum():
                shared.append(column)
    shared.sort(key=lambda column: (sample.encode_text(column).codes < 0).sum())
    return [*formulas, *shared[:MAX_TEXT_COLUMN_COUNT]]


def _build_row_batch(
    dataset: Dataset,
    numeric_columns: Sequence[BoundColumn],
    texts: Sequence[TextColumn],
    indices: np.ndarray,
) -> RowBatch:
    """Return the rows at the ascending `indices`, copying only the range that they span."""
    rows = slice(indices[0], indices[-1] + 1) if len(indices) else slice(0, 0)
    values = np.array([dataset.get_unflagged_values(column, rows) for column in numeric_columns])
    texts = [replace(text, codes=text.codes[rows]) for text in texts]
    return RowBatch(values.T, texts, dataset.row_numbers[rows] - 1).take(indices - rows.start)


def _encode_text_column(dataset: Dataset, column: BoundColumn) -> TextColumn:
    codes, texts = dataset.encode_text(column)
    codes, amounts = np.where(codes < 0, len(texts), codes), None
    if column.type == "formula":
        formulas = dataset.encode_formulas(column).values
        parsed = np.flatnonzero([formula is not None for formula in formulas])
        symbols, matrix = build_composition_matrix([formulas[index] for index in parsed.tolist()])
        amounts = np.zeros((len(texts) + 1, len(SYMBOLS)))
        amounts[np.ix_(parsed, np.array([*map(SYMBOLS.index, symbols)], int))] = matrix
    return TextColumn(codes, [*texts, ""], amounts)
