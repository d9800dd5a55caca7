"""A scikit-learn transformer for the composition encodings."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from curator.errors import InputError
from curator.learn.features.encodings import (
    Compositions,
    describe_unknown_properties,
    get_encoding,
    normalize_amounts,
)
from curator.learn.features.min_max import MinMaxScaler

OTHER_ELEMENTS = "other_elements"


class EncodingWarning(UserWarning):
    """An element was not seen in `fit`, a property is unknown, or a formula is in doubt."""


class InvalidFormulaError(InputError, ValueError):
    """An input error that is also a ValueError, as scikit-learn expects."""


class CompositionEncoder(TransformerMixin, BaseEstimator):
    """Transform one column of formulas into named features.

    Elements that `fit` did not see are summed in `other_elements`, count in full in the
    statistics, and emit an EncodingWarning.

    Parameters
    ----------
    kind : {"onehot", "mendeleev", "mendeleev+", "moments", "descriptors"}
        The encoding.
    fractions : bool
        Use atomic fractions instead of amounts.
    scale : bool
        Map the range seen in `fit` to [0, 1]: the element columns together, others separately.

    Raises
    ------
    ValueError
        From `fit` and `transform`, if a formula cannot be parsed.

    Examples
    --------
    >>> CompositionEncoder(scale=False).fit_transform(["Fe2O3", "FeO"])
    array([[3., 2., 0.],
           [1., 1., 0.]])
    """

    def __init__(
        self, kind: str = "mendeleev", fractions: bool = False, scale: bool = True
    ) -> None:
        self.kind, self.fractions, self.scale = kind, fractions, scale

    def fit(self, X: Any, y: Any = None) -> CompositionEncoder:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self._scale_and_expand(*self._fit(X))

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        compositions = _parse_formulas(X)
        if unseen := [symbol for symbol in compositions.symbols if symbol not in self.elements_]:
            _emit_warning(
                f"Not seen in fit, so without a column of their own: {', '.join(unseen)}."
            )
        return self._scale_and_expand(
            self._encode_compositions(compositions).to_numpy(), compositions.codes
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.names_, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _fit(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        compositions = _parse_formulas(X)
        self.elements_ = compositions.symbols
        encoded = self._encode_compositions(compositions)
        self.names_, values = list(encoded.columns), encoded.to_numpy()
        self.scaler_ = MinMaxScaler(
            len(self.elements_) + 1 if OTHER_ELEMENTS in encoded else 0
        ).fit(values)
        return values, compositions.codes

    def _encode_compositions(self, compositions: Compositions) -> pd.DataFrame:
        encoding, amounts = get_encoding(self.kind), compositions.amounts
        messages = (
            compositions.describe_assumptions(),
            describe_unknown_properties(self.kind, compositions.symbols),
        )
        for message in filter(None, messages):
            _emit_warning(message)
        encoded = encoding.encode_compositions(
            compositions, [*self.elements_, OTHER_ELEMENTS], self.fractions
        )
        unseen = ~np.isin(compositions.symbols, self.elements_)
        if encoding.per_element and unseen.any():
            unseen_amounts = (normalize_amounts(amounts) if self.fractions else amounts)[
                :, unseen
            ].sum(axis=1)
            encoded[OTHER_ELEMENTS] = encoding.per_element(unseen_amounts)
        return encoded

    def _scale_and_expand(self, distinct: np.ndarray, codes: np.ndarray) -> np.ndarray:
        values = (
            self.scaler_.transform(distinct)
            if self.scale
            else self.scaler_.impute_missing(distinct)
        )
        return values if len(values) == len(codes) else values[codes]


def _parse_formulas(X: Any) -> Compositions:
    cells = np.asarray(X, dtype=object)
    if not cells.size or cells.shape not in ((cells.size,), (cells.size, 1)):
        raise InvalidFormulaError(f"Expected one column of formulas, got the shape {cells.shape}.")
    header = X.columns[0] if isinstance(X, pd.DataFrame) else getattr(X, "name", "")
    texts = np.where(pd.isna(cells), "", cells).ravel()
    compositions = Compositions.from_texts(texts, header=str(header))
    if rejections := compositions.get_rejections():
        index, reason = next(iter(rejections.items()))
        problem = (
            f"{len(rejections):,} of the formulas cannot be read. At position {index}: {reason}"
        )
        raise InvalidFormulaError(problem, "Curate the table first, or leave those rows out.")
    return compositions


def _emit_warning(message: str) -> None:
    warnings.warn(message, EncodingWarning, stacklevel=4)
