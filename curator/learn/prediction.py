"""The `predict` entry point: application of a trained model to another table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.parallel import parallel_map_with_progress
from curator._utils.text import format_count, format_list
from curator.errors import InputError, suggest_nearest_choice
from curator.io.output_directory import read_manifest
from curator.learn.encoding import list_feature_notes
from curator.learn.estimators.kernels import BLOCK_ROW_COUNT
from curator.learn.features.columns import get_column_numbers
from curator.learn.features.feature_matrix import FeatureSpec, apply_feature_spec, derive_formula
from curator.learn.features.units import convert_to_training_units
from curator.learn.output import ExtendedTable, collect_input_paths
from curator.learn.persistence.model_file import load_model
from curator.learn.persistence.predictor import MODEL_FILE, Predictor
from curator.learn.training import TrainingResult
from curator.source import Source, load_source
from curator.tables.units import split_header


def predict(
    model: str | Path | TrainingResult,
    table: Any = None,
    *,
    values: Mapping[str, Any] | None = None,
    formula: str | None = None,
    structure: str | None = None,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> ExtendedTable:
    """Apply a trained model to a table.

    Parameters
    ----------
    model : str, Path or TrainingResult
        A model directory, or the result of `train`.
    table : str, Path, DataFrame, list of str or Result
        The rows to predict. With a list of formulas, or with `values` alone, a feature that is
        not given counts as missing.
    values : mapping, optional
        The value of a feature in every row, such as `{"temperature": "298 K"}`.
    formula, structure : str, optional
        The headers of these columns, if they differ from those of the training table.
    sheet, header, decimal, encoding : str, optional
        How to read a file, as in `curator.curate`.

    Returns
    -------
    ExtendedTable
        Every input row, with its prediction, uncertainty, `outside_domain` and `note`.

    Raises
    ------
    InputError
        If the model is damaged, a feature column is missing, a unit does not convert to the
        training unit, or no row can be predicted.

    Examples
    --------
    >>> from curator.learn import train
    >>> model = train("datasets/melting.csv", "melting_point", model="ridge", search=1)
    >>> predict(model, ["NaCl", "MgO"]).table["predicted"].notna().tolist()
    [True, True]
    """
    predictor = _load_predictor(Path(model)) if isinstance(model, str | Path) else model.predictor
    constants = _resolve_constants(predictor.spec, values or {})
    absent_headers: list[str] = []
    if table is None or isinstance(table, list | tuple):
        frame, absent_headers = _build_query(predictor.spec, table, constants, formula)
        source = replace(load_source(frame, decimal=decimal), name="")
    else:
        source = load_source(table, sheet=sheet, header=header, decimal=decimal, encoding=encoding)
        source = _assign_constants(source, constants)
    source, spec = (source, predictor.spec) if formula else derive_formula(source, predictor.spec)
    spec = _resolve_spec_headers(spec, source, formula, structure)
    converted = convert_to_training_units(source, _get_training_units(spec))
    _check_constants(converted, spec, constants)
    features = apply_feature_spec(converted, spec)
    for name in absent_headers:  # an unknown category is imputed, and not taken as a new one
        features.frame[[f"{name} = {value}" for value in spec.categories.get(name, ())]] = np.nan
    if features.frame.empty:
        problem = " ".join(["No row can be predicted.", *list(features.excluded_rows.values())[:1]])
        raise InputError(problem, "", source.name)
    row_numbers = source.frame.index
    blocks = [
        features.frame.iloc[index : index + BLOCK_ROW_COUNT]
        for index in range(0, len(features.frame), BLOCK_ROW_COUNT)
    ]
    added = pd.concat(parallel_map_with_progress(predictor.predict, blocks, "Predicting")).reindex(
        row_numbers
    )
    violations = predictor.domain.find_violations(converted, features)
    row_notes = {
        row_numbers[index]: reason for index, reason in violations.items()
    } | features.excluded_rows
    added["outside_domain"] = row_numbers.isin(list(row_notes))
    added["note"] = pd.Series(row_notes, row_numbers, dtype=str)
    # The domain reports a missing value only in a column that had none in training.
    if imputed_headers := [
        name
        for name in absent_headers
        if name not in predictor.domain.complete_columns
        and "" in predictor.domain.categories.get(name, [""])
    ]:
        note = "; ".join(f"{name} is missing" for name in imputed_headers)
        added["note"] = (added["note"] + f"; {note}").fillna(note)
    message = f"`{predictor.target}` predicted for {format_count(len(features.frame), 'row')}"
    outside_count = len(row_notes) - len(features.excluded_rows)
    notes = [
        f"{message}, {outside_count:,} of them outside the training domain.",
        *list_feature_notes(source, features),
    ]
    input_paths = collect_input_paths(
        table, *(path / MODEL_FILE for path in collect_input_paths(model))
    )
    return ExtendedTable(source, added, notes, input_paths, "predict")


def _load_predictor(directory: Path) -> Predictor:
    """Load the model in `directory` and verify that it can predict."""
    read_manifest(directory, "train", verify=[MODEL_FILE])
    predictor = load_model(directory / MODEL_FILE)
    try:
        predictor.predict(pd.DataFrame([predictor.fitted.scaler.center]))
    except AttributeError, LookupError, TypeError, ValueError:
        problem = "This is not a model that this version of curator can run."
        remedy = "Make it again with `curator train`."
        raise InputError(problem, remedy, directory / MODEL_FILE) from None
    return predictor


def _get_training_units(spec: FeatureSpec) -> dict[str, str]:
    """Return each number's unit. A model of format 1 knows only those in its headers."""
    if spec.units is not None:
        return spec.units
    return {name: unit.text for name in spec.numbers if (unit := split_header(name)[1])}


def _resolve_constants(spec: FeatureSpec, values: Mapping[str, Any]) -> dict[str, str]:
    """Key `values` by header. A name may omit the header's unit, and differ in letter case."""
    constants = {}
    for name, value in values.items():
        name = name.strip()
        headers = [header for header in spec.headers if header.strip() == name] or [
            header
            for header in spec.headers
            if name.casefold() in (header.strip().casefold(), split_header(header)[0].casefold())
        ]
        if len(headers) != 1:
            problem = f"`{name}` names {'several' if headers else 'none'} of the model's features."
            raise InputError(problem, suggest_nearest_choice(name, headers or spec.headers))
        constants[headers[0]] = str(value)
    return constants


def _check_constants(source: Source, spec: FeatureSpec, constants: dict[str, str]) -> None:
    """Raise InputError for a constant that would be taken as missing, or lose its unit."""
    for header in constants.keys() & set(spec.numbers):
        if np.isnan(get_column_numbers(source, header)).any():
            problem = f"`{header}` is set to `{constants[header]}`, which is not one number."
            raise InputError(problem, "Give a number, bare or with a unit such as `298 K`.")
        convert_to_training_units(source, {header: _get_training_units(spec).get(header, "")})


def _build_query(
    spec: FeatureSpec, formulas: Any, constants: dict[str, str], formula_header: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table of `formulas` and `constants`, and the headers of its empty columns."""
    material_header = spec.structure or formula_header or spec.formula
    if formulas is None and not constants:
        raise InputError("There is nothing to predict.", "Give a table, formulas or `values=`.")
    if formulas is None and material_header and material_header not in constants:
        raise InputError(f"The model needs `{material_header}`.", "Give a formula or a table.")
    if formulas is not None and not (material_header or constants):
        problem = f"The model uses no formula, but {format_list(spec.headers, quote='`')}."
        raise InputError(problem, "Give a table with these columns, or `values=`.")
    columns: dict[str, Any] = (
        {} if formulas is None else {material_header or "formula": list(formulas)}
    )
    absent_headers = [name for name in (*spec.numbers, *spec.categories) if name not in constants]
    columns |= constants | dict.fromkeys(absent_headers, "")
    return pd.DataFrame(columns, range(1 if formulas is None else len(formulas))), absent_headers


def _assign_constants(source: Source, constants: dict[str, str]) -> Source:
    """Return `source` with a column for each of `constants`, which it must not have already."""
    if not constants:
        return source
    if repeated := {name.strip() for name in constants} & set(map(str.strip, source.table.headers)):
        problem = f"`values=` sets `{min(repeated)}`, which is a column of the table."
        raise InputError(problem, "Remove one of the two.", source.name)
    added = load_source(pd.DataFrame(constants, range(len(source.frame))))
    return replace(
        source,
        frame=pd.concat([source.frame, added.frame.set_axis(source.frame.index)], axis=1),
        table=replace(source.table, columns=[*source.table.columns, *added.table.columns]),
        bound_columns=[*source.bound_columns, *added.bound_columns],
    )


def _resolve_spec_headers(
    spec: FeatureSpec, source: Source, formula: str | None, structure: str | None
) -> FeatureSpec:
    """Match `spec` to `source`. Only material columns may be renamed: `T (K)` is not `T (°C)`."""
    headers = {header.strip() for header in source.table.headers}
    if spec.formula and (formula or spec.formula.strip() not in headers):
        formula_header = source.resolve_header(formula) if formula else source.formula
        spec = replace(spec, formula=formula_header or spec.formula)
    if spec.structure:
        column = source.resolve_header(structure) if structure else spec.structure
        spec = replace(spec, structure=column, formula=None)
    if missing := [f"`{header}`" for header in spec.headers if header.strip() not in headers]:
        problem = f"The model needs columns that the table lacks: {', '.join(missing)}."
        remedy = "Add them, under these headers."
        for parameter, expected in (("`formula=`", spec.formula), ("`structure=`", spec.structure)):
            if f"`{expected}`" in missing:
                remedy += f" If `{expected}` has another header, pass it as {parameter}."
        raise InputError(problem, remedy, source.name)
    return spec
