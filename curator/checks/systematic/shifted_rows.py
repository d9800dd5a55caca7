"""Detection of cells that are plausible only in other columns of their row.

A lost or an extra cell shifts the following cells by one column, and two cells can be exchanged.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import BlockCheck, CellBlock, format_rows, split_runs
from curator.checks.systematic.cell_tokens import (
    MIN_RARE_COUNT,
    MISSING,
    ZERO,
    TokenModel,
    encode_rows,
)
from curator.checks.systematic.swapped_columns import SWAP_RULE, describe_swap
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

_SHIFT_RULE = "shifted-row"
_MIN_ROW_COUNT = 20  # rows needed to estimate the columns' distributions
_MAX_TRAINING_ROW_COUNT = 2000  # bounds the time of the fit
_MAX_SUSPECT_FRACTION = 0.2  # of rows; an error in more of them hides in the distributions
_MIN_PLAUSIBLE_PROBABILITY = 0.002  # of a shifted cell in its right column
_JUNK_PROBABILITY = 0.001  # of each token but an empty one, in the cell that the repair drops
_MIN_CELL_GAIN = 2.0  # log likelihood ratio of a cell that supports a shift
_MIN_SUPPORTING_COUNT = 3  # such cells, since an exchange of two columns explains two
_MIN_SHIFT_GAIN = 8.0  # log likelihood ratio of the row, without its strongest cell
_MIN_SWAP_GAIN = 6.0  # log likelihood ratio of each of two exchanged cells
_SUSPECT_GAIN_FRACTION = 0.25  # of those gains, for a row that is left out of the second fit
_SWAP_CANDIDATE_COUNT = 3  # least probable numbers of a row, whose pairs are tested


class _Move(NamedTuple):
    row_number: int
    first: int  # index of the first column that the repair changes
    last: int
    step: int  # 1 if the cells must move right, -1 if left, 0 if the two must be exchanged


class ShiftedRowCheck(BlockCheck):
    def find_blocks(self, sample: Dataset, scanner: TableScanner) -> Iterator[CellBlock]:
        columns = sample.schema.columns
        if len(sample) < _MIN_ROW_COUNT or len(sample.schema.measured_columns) < MIN_RARE_COUNT:
            return
        step = len(sample) // _MAX_TRAINING_ROW_COUNT + 1
        training = sample.take(np.arange(0, len(sample), step))
        tokens, row_numbers = encode_rows(training), training.row_numbers
        # Rows with the same error support each other's cells, so the model is fitted without them.
        suspects = _MoveFinder(TokenModel(tokens, row_numbers), columns).find_moves(
            tokens, row_numbers, _SUSPECT_GAIN_FRACTION
        )
        is_kept = ~np.isin(row_numbers, [move.row_number for move in suspects])
        is_kept |= is_kept.mean() < 1 - _MAX_SUSPECT_FRACTION
        finder = _MoveFinder(TokenModel(tokens[is_kept], row_numbers[is_kept]), columns)
        if moves := [move for part in scanner.collect_results(finder.scan_rows) for move in part]:
            rows = scanner.take_rows(np.array([move.row_number for move in moves]))
            yield from _iter_shift_blocks(moves, rows, columns)
            yield from _iter_swap_blocks(moves, rows)


@dataclass
class _MoveFinder:
    model: TokenModel
    columns: Sequence[BoundColumn]

    def scan_rows(self, dataset: Dataset) -> list[_Move]:
        candidates = self.model.select_candidates(dataset)
        return self.find_moves(encode_rows(candidates), candidates.row_numbers, 1)

    def find_moves(
        self, tokens: np.ndarray, row_numbers: np.ndarray, gain_fraction: float
    ) -> list[_Move]:
        """Return each row's best move, if it reaches `gain_fraction` of the required gain."""
        current = self.model.score_rows(tokens, row_numbers)
        scored_moves = [
            *self._iter_shifts(tokens, current, gain_fraction * _MIN_SHIFT_GAIN),
            *self._iter_swaps(tokens, current, gain_fraction * _MIN_SWAP_GAIN),
        ]
        # Of a row's moves, the last in this order has the largest gain.
        best = {index: move for index, _, *move in sorted(scored_moves)}
        return [_Move(int(row_numbers[index]), *move) for index, move in best.items()]

    def _iter_shifts(
        self, tokens: np.ndarray, current: np.ndarray, min_gain: float
    ) -> Iterator[tuple[int, float, int, int, int]]:
        indices = np.arange(len(self.columns))
        for step in (1, -1):
            moved = self.model.score_tokens((indices + step) % len(indices), tokens)
            spans = _find_best_spans(
                tokens[:, ::step], current[:, ::step], moved[:, ::step], min_gain
            )
            for index, gain, start, end in spans:
                span = indices[::step][start : end + 1].tolist()
                # Each coefficient of a polynomial is scaled like its neighbor in some other fit.
                is_polynomial = all(self.columns[item].role == "coefficient" for item in span)
                if not is_polynomial or tokens[index, span[-1]] == MISSING:
                    yield index, gain, min(span), max(span), step

    def _iter_swaps(
        self, tokens: np.ndarray, current: np.ndarray, min_gain: float
    ) -> Iterator[tuple[int, float, int, int, int]]:
        # A zero or an empty cell in place of a number is often one element in place of another.
        is_number = (tokens < ZERO) & [column.is_numeric for column in self.columns]
        candidates = np.argsort(np.where(is_number, current, np.inf), axis=1, kind="stable")
        rows = np.arange(len(tokens))
        for pair in combinations(candidates.T[:_SWAP_CANDIDATE_COUNT], 2):
            indices = np.sort(pair, axis=0)
            moved = self.model.score_tokens(indices[::-1], tokens[rows, indices])
            gains = moved - current[rows, indices]
            is_plausible = moved > np.log(_MIN_PLAUSIBLE_PROBABILITY)
            is_swap = ((gains > min_gain) & is_plausible & is_number[rows, indices]).all(axis=0)
            for index in np.flatnonzero(is_swap).tolist():
                first, last = indices[:, index].tolist()
                yield index, gains[:, index].sum(), first, last, 0


def _find_best_spans(
    tokens: np.ndarray, current: np.ndarray, moved: np.ndarray, min_gain: float
) -> Iterator[tuple[int, float, int, int]]:
    """Yield (row index, gain, start, end) where moving cells start to end - 1 right fits best.

    `current` and `moved` are each cell's log probability in its column and in the next one. The
    cell at `end` is dropped. The search is Kadane's algorithm on all rows at once.
    """
    gains = moved - current
    is_supporting = (gains > _MIN_CELL_GAIN) & (tokens != MISSING) & (tokens != ZERO)
    is_supporting &= moved > np.log(_MIN_PLAUSIBLE_PROBABILITY)
    indices = np.flatnonzero(is_supporting.sum(axis=1) >= _MIN_SUPPORTING_COUNT)
    if not len(indices):
        return
    is_missing = tokens[indices] == MISSING
    drop_gains = np.where(is_missing, 0, np.log(_JUNK_PROBABILITY)) - current[indices]
    drop_gains = np.minimum(drop_gains, _MIN_CELL_GAIN)  # any value may be dropped
    running, best = np.zeros((2, len(indices)))
    start, best_start, best_end = np.zeros((3, len(indices)), int)
    for end in range(1, tokens.shape[1]):
        start[running <= 0] = end - 1
        running = np.maximum(running, 0) + gains[indices, end - 1]
        total = running + drop_gains[:, end]
        is_better = total > best
        best[is_better], best_start[is_better] = total[is_better], start[is_better]
        best_end[is_better] = end
    for index, gain, first, end in zip(indices.tolist(), best, best_start, best_end, strict=True):
        span = slice(first, end)
        if (
            is_supporting[index, span].sum() >= _MIN_SUPPORTING_COUNT
            and gain - gains[index, span].max() > min_gain
        ):
            yield index, gain, first, end


def _iter_shift_blocks(
    shifts: Sequence[_Move], rows: Dataset, columns: Sequence[BoundColumn]
) -> Iterator[CellBlock]:
    """Yield a block for each column of each run of rows that are shifted in one direction."""
    texts = [[text.strip() for text in rows.get_text(column).to_pylist()] for column in columns]
    for step, direction in ((1, "left"), (-1, "right")):
        indices = np.flatnonzero([shift.step == step for shift in shifts])
        for run in (indices[run] for run in split_runs(rows.row_numbers[indices])):
            first = min(shifts[index].first for index in run)
            span = columns[first : max(shifts[index].last for index in run) + 1]
            hypothesis = (
                f"In {format_rows(rows.row_numbers[run])}, the cells from {span[0].label} to "
                f"{span[-1].label} are one column too far {direction}."
            )
            for column in span:
                is_vacated = column is span[0 if step == 1 else -1]
                donor_texts = [""] * len(rows) if is_vacated else texts[column.index - step]
                changed = [
                    index for index in run if donor_texts[index] != texts[column.index][index]
                ]
                if changed:
                    yield CellBlock(
                        _SHIFT_RULE,
                        hypothesis,
                        "a shifted row",
                        column,
                        rows.row_numbers[changed],
                        suggestions=[donor_texts[index] or None for index in changed],
                        related_columns=[other for other in span if other is not column],
                    )


def _iter_swap_blocks(moves: Sequence[_Move], rows: Dataset) -> Iterator[CellBlock]:
    indices_by_pair = defaultdict(list)
    for index, move in enumerate(moves):
        if not move.step:
            indices_by_pair[move.first, move.last].append(index)
    for pair, indices in indices_by_pair.items():
        first, second = (rows.schema.columns[index] for index in pair)
        for column, partner in ((first, second), (second, first)):
            yield CellBlock(
                SWAP_RULE,
                describe_swap(first, second),
                "swapped columns",
                column,
                rows.row_numbers[indices],
                suggestions=rows.get_text(partner, np.array(indices)).to_pylist(),
                related_columns=[partner],
            )
