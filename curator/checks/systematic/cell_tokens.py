"""Each column's distribution of coarse tokens, which tells in which column a cell is plausible."""

import re

import numpy as np

from curator._utils.parallel import parallel_map
from curator.core.dataset import Dataset
from curator.tables.cell_parser import MISSING_TOKENS

_BINS_PER_DECADE, _MAX_EXPONENT = 10, 40  # of the histogram of magnitudes
_SIGN_BIN_COUNT = 2 * _BINS_PER_DECADE * _MAX_EXPONENT + 1
# Tokens: the bins of positive numbers, of negative numbers, zero, missing, then classes of text.
ZERO, MISSING, _FIRST_TEXT = range(2 * _SIGN_BIN_COUNT, 2 * _SIGN_BIN_COUNT + 3)
_TEXT_FEATURES = [re.compile(pattern) for pattern in (r"\d", "[a-z]", "[A-Z]", r"\s", "[-/:]")]
_TOKEN_COUNT = _FIRST_TEXT + 2 ** len(_TEXT_FEATURES)
_KERNEL = 0.9 * np.pad(np.full(3, 1 / 3), 9) + 0.1 / 21  # a narrow and a wide box, over the bins
_PSEUDOCOUNT = 0.01  # of each token
_MAX_RARE_PROBABILITY = 0.001  # of a token that makes its row a candidate
MIN_RARE_COUNT = 2  # such tokens in the numeric columns of a candidate


@np.errstate(all="ignore")
def _encode_numbers(values: np.ndarray) -> np.ndarray:
    exponents = np.clip(np.log10(np.abs(values)), -_MAX_EXPONENT, _MAX_EXPONENT) + _MAX_EXPONENT
    bins = np.nan_to_num(exponents * _BINS_PER_DECADE).astype(np.int16)
    bins[values < 0] += _SIGN_BIN_COUNT
    bins[values == 0], bins[np.isnan(values)] = ZERO, MISSING
    return bins


def _encode_text(text: str) -> int:
    if text.strip().casefold() in MISSING_TOKENS:
        return MISSING
    features = (bool(pattern.search(text.strip())) for pattern in _TEXT_FEATURES)
    return _FIRST_TEXT + sum(has_feature << index for index, has_feature in enumerate(features))


def encode_rows(dataset: Dataset) -> np.ndarray:
    """Return each cell's token, which is the same in whichever column the cell lies."""
    tokens = np.empty((len(dataset), len(dataset.schema.columns)), np.int16)
    for column in dataset.schema.columns:
        values, unparsed = dataset.get_parsed_numbers(column)
        tokens[:, column.index] = _encode_numbers(values)
        texts = dataset.get_text(column, unparsed).to_pylist() if len(unparsed) else []
        token_by_text = {text: _encode_text(text) for text in set(texts)}
        tokens[unparsed, column.index] = [token_by_text[text] for text in texts]
    return tokens


class TokenModel:
    """The smoothed token counts of the training rows with `row_numbers`."""

    def __init__(self, tokens: np.ndarray, row_numbers: np.ndarray) -> None:
        self.row_numbers = row_numbers
        self.counts = np.array(
            [np.bincount(column, minlength=_TOKEN_COUNT) for column in tokens.T], np.float32
        )
        for counts in self.counts:
            counts[:ZERO] = np.convolve(counts[:ZERO], _KERNEL, "same")

    def select_candidates(self, dataset: Dataset) -> Dataset:
        """Return the rows with several rare tokens in their numeric columns."""
        is_rare = self.counts < _MAX_RARE_PROBABILITY * len(self.row_numbers) + 1
        masks = parallel_map(
            lambda column: is_rare[column.index][_encode_numbers(dataset.get_values(column))],
            [column for column in dataset.schema.columns if column.is_numeric],
            len(dataset),
        )
        rare_counts = sum(masks, np.zeros(len(dataset), np.int16))
        return dataset.take(np.flatnonzero((rare_counts >= MIN_RARE_COUNT) & dataset.kept))

    def score_rows(self, tokens: np.ndarray, row_numbers: np.ndarray) -> np.ndarray:
        """Return each cell's log probability in its column, without a training row's own count."""
        own_counts = np.where(tokens < ZERO, _KERNEL.max(), 1)
        own_counts *= np.isin(row_numbers, self.row_numbers)[:, None]
        counts = self.counts[np.arange(tokens.shape[1]), tokens]
        return self._compute_logs(np.maximum(counts - own_counts, 0))

    def score_tokens(self, column_indices: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Return the log probability of `tokens` in the columns at `column_indices`."""
        return self._compute_logs(self.counts[column_indices, tokens])

    def _compute_logs(self, counts: np.ndarray) -> np.ndarray:
        return np.log((counts + _PSEUDOCOUNT) / len(self.row_numbers))
