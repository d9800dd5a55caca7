"""The `encode` entry point: features of a table's formulas or structures."""

from typing import Any

import pandas as pd

from curator._utils.text import format_count
from curator.learn.features.feature_matrix import FeatureMatrix, build_features
from curator.learn.features.min_max import MinMaxScaler
from curator.learn.output import ExtendedTable, collect_input_paths
from curator.source import Source, load_source

MAX_EXAMPLE_COUNT = 3  # excluded rows quoted in a note


def encode(
    source: Any,
    formula: str | None = None,
    *,
    scale: bool = False,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> ExtendedTable:
    """Append the features of a formula or structure column to a table.

    Parameters
    ----------
    source : str, Path, DataFrame, list of str or Result
        A table file, a run directory, a DataFrame, formulas or the result of `curator.curate`.
    formula : str, optional
        The formula column; by default the one in the rules or the one detected.
    scale : bool
        Min-max scale the features to [0, 1].
    sheet, header, decimal, text_encoding : str, optional
        How to read a file, as in `curator.curate`.
    **options
        `encoding`, `fractions`, `structure`, `covariances` and `volume_per_atom`.

    Returns
    -------
    ExtendedTable
        `added` holds the features, and `table` the input followed by them.

    Raises
    ------
    InputError
        If the table cannot be read, an option is invalid or no row can be encoded.

    Examples
    --------
    >>> encode(["Fe2O3", "FeO"]).added["Fe"].tolist()
    [2.0, 1.0]
    """
    loaded = load_source(
        source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding
    )
    features = build_material_features(loaded, formula, **options)
    added = scale_features(features) if scale else features.frame
    message = (
        f"{format_count(len(added), 'row')} encoded as {format_count(added.shape[1], 'feature')}"
    )
    notes = [f"{message} ({features.spec.encoding}).", *list_feature_notes(loaded, features)]
    return ExtendedTable(loaded, added, notes, collect_input_paths(source), "encode")


def build_material_features(
    source: Source, formula: str | None, encoding: str | None = None, **options: Any
) -> FeatureMatrix:
    """Build features from the formula or structure column alone."""
    encoding = encoding or ("moments" if options.get("structure") else "mendeleev")
    return build_features(source, formula=formula, encoding=encoding, **options)


def scale_features(features: FeatureMatrix) -> pd.DataFrame:
    """Return the features min-max scaled to [0, 1]."""
    frame, values = features.frame, features.frame.to_numpy()
    scaled = MinMaxScaler(features.element_column_count).fit(values).transform(values)
    return pd.DataFrame(scaled, frame.index, frame.columns, copy=False)


def list_feature_notes(source: Source, features: FeatureMatrix) -> list[str]:
    """Return the notes of `features`, followed by examples of the excluded rows."""
    notes = list(features.notes)
    for outcome, reasons in (
        ("left blank", features.excluded_rows),
        ("left out", source.unparsed_cells),
    ):
        if reasons:
            examples = [
                f"Row {row}: {reason.rstrip('.')}."
                for row, reason in list(reasons.items())[:MAX_EXAMPLE_COUNT]
            ]
            ellipsis = " …" * (len(reasons) > MAX_EXAMPLE_COUNT)
            notes.append(
                f"{format_count(len(reasons), 'row')} {outcome}. {' '.join(examples)}{ellipsis}"
            )
    return notes
